"""Reward, endings and resets of a vehicle that runs by itself. The sim node does its own."""

import math
from collections.abc import Callable

from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.ros import topics
from dqn_driver.ros.launching.process import claim_on_this_host
from dqn_driver.ros.messages import fix_from, numbers_from, stack_from
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.outcomes import OutcomePublisher
from dqn_driver.ros.resets import Resets
from dqn_driver.task.gate import Phase
from dqn_driver.task.person import Control
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Outcome


class RefereeNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._phases = self.create_publisher(String, topics.PHASE, topics.latched())
        self.control, self._resets = Control(), Resets(self, config)
        self._episodes = self.vehicle.episodes(self)
        self._steps, self._weights = self._episodes.run(), False
        self._ride_height: float | None = None
        roads = self._episodes.roads if self._episodes.needs_map else None
        self._outcomes = OutcomePublisher(self, roads)
        if roads:
            self.create_subscription(Odometry, config.odom_topic, self._on_odom, self.qos.sensor)
        self.create_subscription(
            UInt8MultiArray, topics.WEIGHTS, self._on_weights, topics.latched(), raw=True
        )
        self.create_subscription(JointState, self.own(topics.CONTROL), self._on_control, 1)
        self.create_subscription(
            UInt8MultiArray, self.own(topics.STACK), self._on_frames, self.qos.every
        )

    def work(self) -> bool:
        # Until there are weights nothing can drive, and a start would only time out.
        if self._weights:
            next(self._steps)
        return False

    def announce(self, phase: Phase) -> None:
        self._phases.publish(String(data=phase.value))

    def report(self, stamp: int, outcome: Outcome) -> None:
        self._outcomes.publish(outcome, stamp)

    def say(self, text: str) -> None:
        self.get_logger().warning(text)

    def claim(self, name: str) -> bool:
        return claim_on_this_host(name)

    def reset(self, service: str, start: Pose | None = None) -> Callable[[], bool]:
        ground = self._episodes.roads.height(start.x, start.y) if start else 0.0
        return self._resets.call(service, start, ground + (self._ride_height or 0.0))

    def _on_weights(self, _: bytes) -> None:
        self._weights = True
        self._episodes.on_weights()

    def _on_control(self, message: JointState) -> None:
        self.control = numbers_from(message, Control)

    def _on_odom(self, message: Odometry) -> None:
        self._episodes.on_odometry(fix := fix_from(message, self.config.odom_axes))
        if self._ride_height is None and math.isfinite(sum(fix.pose) + fix.height):
            self._ride_height = fix.height - self._episodes.roads.height(*fix.pose[:2])

    def _on_frames(self, message: UInt8MultiArray) -> None:
        self._episodes.on_frame(*stack_from(message, self.config))


NODE = RefereeNode
