"""A camera and a motor controller for `drive` to be wired to, each with faults to switch on."""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from processes import wait_until
from sensor_msgs.msg import Image

from dqn_driver.ros.messages import image_message, stamped


class Vehicle:
    def __init__(self, probe, namespace="", rate=20, qos=1, kind=Image):
        self.fault = None
        self.clock = time.time_ns
        self.encode = lambda image, stamp: image_message(image, stamp, "camera")
        self.commands = probe.listen(Twist, f"{namespace}/command")
        self._diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        self._images = probe.node.create_publisher(kind, f"{namespace}/image", qos)
        self._odometry = probe.node.create_publisher(Odometry, f"{namespace}/odom", 1)
        self._rng = np.random.default_rng(0)
        probe.node.create_timer(1 / rate, self._tick)

    def _tick(self):
        if self.fault != "odometry stops":
            self._odometry.publish(stamped(Odometry(), time.time_ns()))
        if self.fault != "camera freezes":
            self._image = self._rng.integers(0, 256, (144, 256, 3), np.uint8)
        if self.fault != "clock pauses":
            self._stamp = self.clock()
        message = self.encode(self._image, self._stamp)
        if self.fault == "malformed frames":
            message.data = message.data[:100]
        if self.fault != "camera stops":
            self._images.publish(message)

    @property
    def moving(self):
        return bool(self.commands) and self.commands[-1][1].linear.x != 0

    def seconds_to_stop(self, since):
        def stops():
            return [at for at, command in self.commands if at > since and command == Twist()]

        return wait_until(stops, 10)[0] - since

    def status(self, role):
        """The node's latest diagnostics, as a dictionary."""
        for _, array in reversed(self._diagnostics):
            if (status := array.status[0]).name.endswith(f"dqn_{role}"):
                return {"message": status.message} | {
                    pair.key: pair.value for pair in status.values
                }
        return {"message": ""}
