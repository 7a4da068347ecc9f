"""Stands in for the camera node when a policy sees the car's place on the map instead."""

import time

from sensor_msgs.msg import Image

from dqn_driver.config.policy import CameraSettings
from dqn_driver.config.run import WiringSettings
from dqn_driver.config.task import MapSettings
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import stack_message
from dqn_driver.nodes.picking import follow_odometry
from dqn_driver.perception.stacker import FrameStacker
from dqn_driver.task.lane import NO_LANE, LaneSensor
from dqn_driver.task.maps import load_map
from dqn_driver.vehicles.gate import FrameTimes
from dqn_driver.vehicles.track import Fix


class LaneNode(DriverNode):
    SECTIONS = (WiringSettings, MapSettings, CameraSettings)

    def start(self) -> None:
        config = self.config
        self._sensor, self._stacker = LaneSensor(config, load_map(config)), FrameStacker(config)
        self._frames = self.create_publisher(Image, topics.FRAMES, topics.every(config))
        follow_odometry(self, self._on_fix)

    def _on_fix(self, fix: Fix, position: int) -> None:
        state, now = self._sensor(fix.pose), time.monotonic()
        if state is None and not self.config.lockstep:
            # With no frames there are no decisions, and the safety node stops the car.
            self.get_logger().error("No road of the map is near the car", throttle_duration_sec=5)
            return
        stack = self._stacker.push(NO_LANE if state is None else state, position)
        self._frames.publish(stack_message(stack, fix.stamp, FrameTimes(now, now)))


NODE = LaneNode
