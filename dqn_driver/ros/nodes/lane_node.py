"""Stands in for the camera node when a policy sees the car's place on the map instead."""

from dqn_driver.policy.observations import NO_LANE, Lane
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.sampling import follow_odometry
from dqn_driver.ros.nodes.stacks import StackPublisher
from dqn_driver.task.odometry import Fix


class LaneNode(DriverNode):
    def start(self) -> None:
        self._sensor, self._stacks = Lane(self.config).sensor, StackPublisher(self)
        follow_odometry(self, self._on_fix)

    def _on_fix(self, fix: Fix, position: int) -> None:
        if (state := self._sensor(fix.pose)) is None and self.clock.coasts:
            # With no frames there are no decisions, and the safety node stops the car.
            self.get_logger().error("No road of the map is near the car", throttle_duration_sec=5)
        else:
            self._stacks.publish(NO_LANE if state is None else state, fix.stamp, position)


NODE = LaneNode
