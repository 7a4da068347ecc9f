"""Stands in for the camera node when a policy sees the car's place on the map instead."""

from std_msgs.msg import String

from dqn_driver.policy.observations import NO_LANE, Lane
from dqn_driver.ros import topics
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.sampling import follow_odometry
from dqn_driver.ros.nodes.stacks import StackPublisher
from dqn_driver.task.maps import load_map
from dqn_driver.task.odometry import Fix


class LaneNode(DriverNode):
    def start(self) -> None:
        self._sensor, self._stacks = Lane(self.config).sensor, StackPublisher(self)
        self._roads, self._fault = load_map(self.config), ""
        self._faults = self.create_publisher(
            String, self.own(topics.CAMERA_FAULT), topics.latched()
        )
        follow_odometry(self, self._on_fix)

    def _on_fix(self, fix: Fix, position: int) -> None:
        state, distance = self._sensor(fix.pose), self._roads.distance(*fix.pose[:2])
        is_lost = state is None or (
            self.vehicle.is_real and distance > self.config.off_road_distance
        )
        if (fault := "off_map" if is_lost and self.clock.coasts else "") != self._fault:
            self._fault = fault
            self._faults.publish(String(data=fault))
        if fault:
            # With no frames there are no decisions, and the safety node stops the car.
            self.get_logger().error(
                f"Odometry is {distance:.1f} m from the map's roads", throttle_duration_sec=5
            )
        else:
            self._stacks.publish(NO_LANE if state is None else state, fix.stamp, position)


NODE = LaneNode
