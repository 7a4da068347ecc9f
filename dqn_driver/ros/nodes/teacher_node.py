"""Says what the teacher would do. The policy node follows that while the run is supervised."""

import contextlib
import time
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from dqn_driver.policy.actor import Advice
from dqn_driver.policy.preprocess import in_colour
from dqn_driver.policy.teachers import PolicyTeacher, ScriptedTeacher, teacher_of
from dqn_driver.ros import topics
from dqn_driver.ros.images import ImageInput, MalformedImage, decode
from dqn_driver.ros.messages import numbers_message, speed_of, stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.sampling import episode_sampler, follow_odometry
from dqn_driver.ros.person_input import PersonInput
from dqn_driver.task.actions import clamp
from dqn_driver.task.odometry import Fix
from dqn_driver.task.person import Person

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
        config = self.config
        self._person = Person(config.target_speed, HUMAN_SILENCE)
        self._input = PersonInput(self, config, self._person, lambda: None)
        self.get_logger().info(f"Drive the car, by publishing on {config.teacher_topic}")
        self.every(WATCH_SECONDS, self._repeat_human)

    def _repeat_human(self) -> None:
        """The human steers, and lets the car go or stops it. Its speed is the task's own."""
        self._input.follow()
        if (command := self._person.command(time.monotonic())) and command.speed > 0:
            self._advise(
                Advice(clamp(command.controls.steering, -1, 1), self.config.target_speed), 0
            )


NODE = TeacherNode
