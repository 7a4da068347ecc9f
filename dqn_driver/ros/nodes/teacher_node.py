"""Says what the teacher would do. The policy node follows that while the run is supervised."""

import contextlib
import math
import time
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from dqn_driver.core.errors import UserError
from dqn_driver.policy.actor import Advice
from dqn_driver.policy.preprocess import in_colour
from dqn_driver.policy.teachers import PolicyTeacher, ScriptedTeacher, teacher_of
from dqn_driver.ros import topics
from dqn_driver.ros.commands import interface
from dqn_driver.ros.images import ImageInput, MalformedImage, decode
from dqn_driver.ros.messages import numbers_message, speed_of, stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.sampling import episode_sampler, follow_odometry
from dqn_driver.task.actions import clamp
from dqn_driver.task.odometry import Fix
from dqn_driver.vehicles.commands import DRIVERS_COMMANDS

WATCH_SECONDS = 0.05
# Longer than a keyboard's pause before it repeats a key.
HUMAN_SILENCE = 0.6


class TeacherNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._advice = self.create_publisher(JointState, topics.ADVICE, self.qos.newest)
        if config.teacher == "human":
            self._follow_human()
        elif (teacher := teacher_of(config)).needs_camera:
            self._follow_camera(teacher)
        else:
            self._follow_pose(teacher)

    def _advise(self, advice: Advice | None, stamp: int) -> None:
        if advice:
            self._advice.publish(numbers_message(advice, stamp))

    def _follow_pose(self, teacher: ScriptedTeacher | PolicyTeacher) -> None:
        def on_fix(fix: Fix, position: int) -> None:
            self._advise(teacher.advise(fix.pose, fix.speed, position), fix.stamp)

        follow_odometry(self, on_fix)

    def _follow_camera(self, teacher: ScriptedTeacher | PolicyTeacher) -> None:
        config, sampler, self._speed = self.config, episode_sampler(self), 0.0

        def on_odom(message: Odometry) -> None:
            self._speed = speed_of(message)

        def on_image(message: Any) -> None:
            if sampler.wants(stamp := stamp_of(message)):
                with contextlib.suppress(MalformedImage):  # the camera node reports these
                    seen = in_colour(*decode(message, config.colour_order), "rgb")
                    self._advise(teacher.advise(seen, self._speed, sampler.take(stamp)), stamp)

        self.create_subscription(Odometry, config.odom_topic, on_odom, self.qos.sensor)
        camera = ImageInput(self, config.image_topic, on_image, self.clock.image_depth)
        self.every(WATCH_SECONDS, camera.follow)

    def _follow_human(self) -> None:
        self._wish: Advice | None = None
        self._heard_at, self._is_listening = -math.inf, False
        self.get_logger().info(f"Drive the car, by publishing on {self.config.teacher_topic}")
        self.every(WATCH_SECONDS, self._repeat_human)

    def _repeat_human(self) -> None:
        topic = self.resolve_topic_name(self.config.teacher_topic)
        if not self._is_listening and (found := self.get_publishers_info_by_topic(topic)):
            if (kind := found[0].topic_type) not in DRIVERS_COMMANDS:
                raise UserError(f"{topic} carries {kind}, not a Twist, Ackermann or AirSim command")
            self._kind, self._is_listening = DRIVERS_COMMANDS[kind](self.config), True
            self.create_subscription(interface(kind), topic, self._on_human, topics.best_effort(1))
        if time.monotonic() - self._heard_at < HUMAN_SILENCE:
            self._advise(self._wish, 0)

    def _on_human(self, message: Any) -> None:
        """The human steers, and lets the car go or stops it. Its speed is the task's own."""
        controls, speed = self._kind.read(message)
        goes = (controls.brake == 0 if math.isnan(speed) else speed > 0) and math.isfinite(
            controls.steering
        )
        wish = Advice(clamp(controls.steering, -1, 1), self.config.target_speed)
        self._wish, self._heard_at = wish if goes else None, time.monotonic()


NODE = TeacherNode
