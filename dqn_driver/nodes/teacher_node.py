"""Says what the teacher would do. The policy node follows that while the run is supervised."""

import contextlib
import math
import time
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from dqn_driver.config.learning import ExplorationSettings
from dqn_driver.config.run import WiringSettings
from dqn_driver.errors import UserError
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.commands import VEHICLE_BY_TYPE, interface, read_command
from dqn_driver.nodes.images import ImageInput, MalformedImage, decode
from dqn_driver.nodes.messages import numbers_message, speed_of, stamp_of
from dqn_driver.nodes.picking import episode_picker, follow_odometry
from dqn_driver.policy.actor import Advice
from dqn_driver.policy.teachers import PolicyTeacher, ScriptedTeacher
from dqn_driver.task.controls import clamp
from dqn_driver.vehicles.track import Fix

WATCH_SECONDS = 0.05
# Longer than a keyboard's pause before it repeats a key.
HUMAN_SILENCE = 0.6


class TeacherNode(DriverNode):
    SECTIONS = (WiringSettings, ExplorationSettings)

    def start(self) -> None:
        config = self.config
        self._advice = self.create_publisher(JointState, topics.ADVICE, topics.newest(config))
        if config.teacher == "human":
            self._follow_human()
        elif config.teacher == "scripted":
            self._follow_pose(ScriptedTeacher(config))
        elif (teacher := PolicyTeacher(config)).needs_camera:
            self._follow_camera(teacher)
        else:
            self._follow_pose(teacher)

    def _advise(self, advice: Advice | None, stamp: int) -> None:
        if advice:
            self._advice.publish(numbers_message(advice, stamp))

    def _follow_pose(self, teacher: ScriptedTeacher | PolicyTeacher) -> None:
        def on_fix(fix: Fix, position: int) -> None:
            self._advise(teacher.from_pose(fix.pose, fix.speed, position), fix.stamp)

        follow_odometry(self, on_fix)

    def _follow_camera(self, teacher: PolicyTeacher) -> None:
        config, picker, self._speed = self.config, episode_picker(self), 0.0

        def on_odom(message: Odometry) -> None:
            self._speed = speed_of(message)

        def on_image(message: Any) -> None:
            if picker.wants(stamp := stamp_of(message)):
                with contextlib.suppress(MalformedImage):  # the camera node reports these
                    seen = decode(message, config.colour_order)
                    self._advise(teacher.from_image(*seen, self._speed, picker.take(stamp)), stamp)

        self.create_subscription(Odometry, config.odom_topic, on_odom, topics.sensor(config))
        camera = ImageInput(self, config.image_topic, on_image, 2 if config.lockstep else 1)
        self.every(WATCH_SECONDS, camera.follow)

    def _follow_human(self) -> None:
        self._wish: Advice | None = None
        self._heard_at, self._is_listening = -math.inf, False
        self.get_logger().info(f"Drive the car, by publishing on {self.config.teacher_topic}")
        self.every(WATCH_SECONDS, self._repeat_human)

    def _repeat_human(self) -> None:
        topic = self.resolve_topic_name(self.config.teacher_topic)
        if not self._is_listening and (found := self.get_publishers_info_by_topic(topic)):
            if (kind := found[0].topic_type) not in VEHICLE_BY_TYPE or VEHICLE_BY_TYPE[
                kind
            ] == "sim":
                raise UserError(f"{topic} carries {kind}, not a Twist, Ackermann or AirSim command")
            self._vehicle, self._is_listening = VEHICLE_BY_TYPE[kind], True
            self.create_subscription(interface(kind), topic, self._on_human, topics.best_effort(1))
        if time.monotonic() - self._heard_at < HUMAN_SILENCE:
            self._advise(self._wish, 0)

    def _on_human(self, message: Any) -> None:
        """The human steers, and lets the car go or stops it. Its speed is the task's own."""
        controls, speed = read_command(self._vehicle, message, self.config)
        goes = (controls.brake == 0 if math.isnan(speed) else speed > 0) and math.isfinite(
            controls.steering
        )
        wish = Advice(clamp(controls.steering, -1, 1), self.config.target_speed)
        self._wish, self._heard_at = wish if goes else None, time.monotonic()


NODE = TeacherNode
