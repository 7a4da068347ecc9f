"""A bicycle model with steering lag, a grip limit and delayed commands."""

import math
from collections import deque

from dqn_driver.task.actions import Controls, clamp
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

LONGEST_SUBSTEP = 0.025
ACCELERATION = 4.0
BRAKING = 8.0
DRAG = 0.088
WIDEST_ANGLE = 1.4


class Car:
    def __init__(self, settings: SimulatorSettings, pose: Pose) -> None:
        self.pose = pose
        self.speed = 0.0
        self.yaw_rate = 0.0
        self.controls = Controls(0.0, 0.0, 0.0)
        self._settings = settings
        self._wheel_angle = 0.0
        self._time = 0.0
        self._pending: deque[tuple[float, Controls]] = deque()

    def command(self, controls: Controls) -> None:
        self._pending.append((self._time + self._settings.sim_delay, controls))

    def advance(self, seconds: float) -> None:
        substeps = max(1, math.ceil(seconds / LONGEST_SUBSTEP - 1e-9))
        dt = seconds / substeps
        for _ in range(substeps):
            while self._pending and self._pending[0][0] < self._time + dt / 2:
                self.controls = self._pending.popleft()[1]
            self._integrate(dt)

    def _integrate(self, dt: float) -> None:
        settings = self._settings
        steering, throttle, brake = self.controls
        limit = min(settings.steering_limit * settings.sim_steering_gain, WIDEST_ANGLE)
        wanted = -clamp(steering, -1, 1) * limit
        self._wheel_angle += (wanted - self._wheel_angle) * -math.expm1(
            -dt / settings.sim_steering_lag
        )
        push = ACCELERATION * clamp(throttle, 0, 1) - BRAKING * clamp(brake, 0, 1)
        self.speed = max(0.0, self.speed + (push - DRAG * self.speed) * dt)
        tightest = settings.sim_grip / max(self.speed, 0.1)
        turning = self.speed * math.tan(self._wheel_angle) / settings.wheelbase
        self.yaw_rate = clamp(turning, -tightest, tightest)
        x, y, yaw = self.pose
        heading, travelled = yaw + self.yaw_rate * dt / 2, self.speed * dt
        x, y = x + travelled * math.cos(heading), y + travelled * math.sin(heading)
        self.pose = Pose(x, y, yaw + self.yaw_rate * dt)
        self._time += dt
