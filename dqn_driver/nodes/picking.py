"""Picking a vehicle's readings at the policy's period."""

import math
from collections.abc import Callable

from nav_msgs.msg import Odometry
from std_msgs.msg import String

from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import fix_from, stamp_of
from dqn_driver.perception.stacker import FramePicker
from dqn_driver.vehicles.gate import Phase
from dqn_driver.vehicles.track import Fix


def episode_picker(node: DriverNode) -> FramePicker:
    """A picker that starts afresh with each of the referee's episodes."""
    picker = FramePicker(node.config.period)

    def on_phase(message: String) -> None:
        if message.data == Phase.DRIVE:
            picker.clear()

    if node.config.has_referee:
        node.create_subscription(String, topics.PHASE, on_phase, topics.latched())
    return picker


def follow_odometry(node: DriverNode, callback: Callable[[Fix, int], None]) -> None:
    """Calls back with each fix that is picked, and its position since the last fresh start."""
    config, picker = node.config, episode_picker(node)

    def on_odom(message: Odometry) -> None:
        if picker.wants(stamp := stamp_of(message)):
            fix = fix_from(message, config.odom_axes)
            if all(map(math.isfinite, (*fix.pose, fix.speed))):
                callback(fix, picker.take(stamp))

    node.create_subscription(Odometry, config.odom_topic, on_odom, topics.sensor(config))
