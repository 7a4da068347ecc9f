"""Sampling a vehicle's readings at the policy's period."""

import math
from collections.abc import Callable

from nav_msgs.msg import Odometry
from std_msgs.msg import String

from dqn_driver.policy.stacker import FrameSampler
from dqn_driver.ros import topics
from dqn_driver.ros.messages import fix_from, stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.gate import Phase
from dqn_driver.task.odometry import Fix


def episode_sampler(node: DriverNode) -> FrameSampler:
    """A sampler that starts afresh with each of the referee's episodes."""
    sampler = FrameSampler(node.config.period)

    def on_phase(message: String) -> None:
        if message.data == Phase.DRIVE:
            sampler.clear()

    if node.vehicle.is_refereed:
        node.create_subscription(String, topics.PHASE, on_phase, topics.latched())
    return sampler


def follow_odometry(node: DriverNode, callback: Callable[[Fix, int], None]) -> None:
    """Calls back with each fix that is sampled, and its position since the last fresh start."""
    config, sampler = node.config, episode_sampler(node)

    def on_odom(message: Odometry) -> None:
        if sampler.wants(stamp := stamp_of(message) or node.get_clock().now().nanoseconds):
            fix = fix_from(message, config.odom_axes)._replace(stamp=stamp)
            if all(map(math.isfinite, (*fix.pose, fix.speed))):
                callback(fix, sampler.take(stamp))

    node.create_subscription(Odometry, config.odom_topic, on_odom, node.qos.sensor)
