"""Stops the vehicle when the safety node cannot. It lives in the policy node, and only brakes."""

import contextlib

import psutil
from std_msgs.msg import UInt32

from dqn_driver.ros import topics
from dqn_driver.ros.commands import CommandWriter
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.actions import STOP

BEAT_SECONDS = 0.1
CHECK_SECONDS = 0.05
KILL_SECONDS = 3.0


class Backstop:
    def __init__(self, node: DriverNode) -> None:
        self._node, self._write = node, CommandWriter(node.vehicle.command(node.config))
        # Made now, since finding the vehicle can take seconds.
        self._commands = node.create_publisher(self._write.type, node.config.command_topic, 1)
        # Silence is counted in checks, so that a pause of this process is not blamed on the other.
        self._gate, self._silence = 0, 0.0
        node.create_subscription(UInt32, node.own(topics.HEARTBEAT), self._on_beat, 1)
        node.every(CHECK_SECONDS, self._check)

    def _on_beat(self, message: UInt32) -> None:
        self._gate, self._silence = message.data, 0.0

    def _check(self) -> None:
        node = self._node
        self._silence += CHECK_SECONDS * bool(self._gate or self._silence)
        if self._silence < node.config.watchdog - 1e-9:
            return
        self._commands.publish(self._write(STOP, node.get_clock().now().nanoseconds))
        node.get_logger().error("The safety node is silent; braking", throttle_duration_sec=5)
        if self._silence > KILL_SECONDS + node.config.watchdog and self._gate and node.session:
            with contextlib.suppress(psutil.Error):  # its launcher then restarts it
                if (gate := psutil.Process(self._gate)).ppid() == node.session.launcher:
                    gate.kill()
            self._gate = 0
