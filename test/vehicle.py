"""A camera and a motor controller for `drive` to be wired to, each with faults to switch on."""

import time
from functools import cache
from itertools import cycle

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from processes import wait_until
from sensor_msgs.msg import Image

from dqn_driver.ros.messages import image_message, stamped
from dqn_driver.training.config import Config
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.world import Split

RNG = np.random.default_rng(0)
PICTURES = {
    "lens covered": lambda image: RNG.integers(0, 9, image.shape, np.uint8),
    "white-out": lambda image: RNG.integers(250, 256, image.shape, np.uint8),
    "fog": lambda image: RNG.integers(127, 130, image.shape, np.uint8),
    "static": lambda image: RNG.integers(0, 256, image.shape, np.uint8),
    "upside down": lambda image: image[::-1, ::-1],
}


@cache
def town_pictures():
    simulator = Simulator(Config())
    simulator.reset(Split.EVALUATION.rng(0, 0))
    return [(simulator.act(2), simulator.render())[1] for _ in range(20)]


class Vehicle:
    def __init__(self, probe, namespace="", rate=20, qos=1, kind=Image):
        self.fault = None
        self.clock = time.time_ns
        self.encode = lambda image, stamp: image_message(image, stamp, "camera")
        self.commands = probe.listen(Twist, f"{namespace}/command")
        self.diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        self._images = probe.node.create_publisher(kind, f"{namespace}/image", qos)
        self._odometry = probe.node.create_publisher(Odometry, f"{namespace}/odom", 1)
        self._pictures, self._ticks, self._rate = cycle(town_pictures()), 0, rate
        probe.node.create_timer(1 / rate, self._tick)

    def _tick(self):
        self._ticks += 1
        if self.fault != "odometry stops" and (
            self.fault != "odometry slows" or self._ticks % 10 == 0
        ):
            self._odometry.publish(stamped(Odometry(), time.time_ns()))
        if self.fault != "camera freezes":
            self._image = PICTURES.get(self.fault, np.asarray)(next(self._pictures))
        if self.fault != "clock pauses":
            self._stamp = self.clock() - 2 * 10**9 * (self.fault == "frames are old")
        message = self.encode(self._image, self._stamp)
        if self.fault == "malformed frames":
            message.data = message.data[:100]
        is_skipped = self.fault == "camera slows" and self._ticks % (self._rate // 3 + 1)
        if self.fault != "camera stops" and not is_skipped:
            self._images.publish(message)

    @property
    def moving(self):
        return bool(self.commands) and self.commands[-1][1].linear.x != 0

    def seconds_to_stop(self, since):
        def stops():
            return [at for at, command in self.commands if at > since and command == Twist()]

        return wait_until(stops, 10)[0] - since

    def stood_since(self, since):
        return all(command == Twist() for at, command in self.commands if at > since)

    def reasons(self):
        """Every reason that a safety node has given for a stop."""
        statuses = [array.status[0] for _, array in self.diagnostics]
        return {pair.value for s in statuses for pair in s.values if pair.key == "stop_reason"}

    def status(self, role):
        """The node's latest diagnostics, as a dictionary."""
        for _, array in reversed(self.diagnostics):
            if (status := array.status[0]).name.endswith(f"dqn_{role}"):
                return {"message": status.message} | {
                    pair.key: pair.value for pair in status.values
                }
        return {"message": ""}
