"""The built-in simulator, behaving as AirSim's car does. It is the stand-in's Unreal."""

import cmath
import threading
import time

import numpy as np

from dqn_driver.task.actions import Controls
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.airsim.forks import Fork
from dqn_driver.vehicles.sim.car import Car
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

GRAVITY = 9.8
GAME_FRAME_SECONDS = 1 / 60
# Beyond this distance from any road, the world has no floor.
EDGE_METRES = 60.0


class StandInWorld:
    def __init__(self, settings: SimulatorSettings, fork: Fork) -> None:
        self.lock = threading.RLock()
        self.api_control = False
        self.paused = False
        # The origin of z differs by fork, so a client cannot assume that the road is at 0.
        self.rest_z = 0.25 if fork.axes == "ros" else -0.65
        self._settings = settings.but(sim_delay=0.0)
        self._simulator = Simulator(self._settings)
        self._rng = np.random.default_rng()
        starts = [
            self._simulator.roads.random_start(np.random.default_rng(i), 0.4) for i in range(50)
        ]
        self._spawn = min(starts, key=lambda pose: abs(complex(pose.x, pose.y)))
        self.stamp = time.time_ns()
        self.reset()

    @property
    def velocity(self) -> tuple[float, float, float]:
        """In NED."""
        flat = cmath.rect(self.car.speed, self.car.pose.yaw)
        return flat.real, -flat.imag, self._falling

    def reset(self) -> None:
        """Also draws new light and colours, which the real one does not."""
        self._simulator.reset(self._rng)
        self.car = Car(self._settings, self._spawn)
        self.z, self._falling = self.rest_z, 0.0
        self.has_collided, self.collision_stamp, self.collision_with = False, 0, ""

    def set_api_control(self, enabled: bool) -> None:
        if enabled != self.api_control:
            self.car.command(Controls(0.0, 0.0, 0.0))
        self.api_control = enabled

    def command(self, controls: Controls) -> None:
        """It holds until the next one, however long that takes."""
        if self.api_control:
            self.car.command(controls)

    def teleport(self, pose: Pose, z: float) -> None:
        """Keeps the speed, the controls and the collision record."""
        self.car.pose, self.z = pose, z

    def tick(self) -> None:
        """Catches up with the wall clock, at most once a game frame."""
        now = time.time_ns()
        seconds = (now - self.stamp) / 1e9
        if self.paused or seconds < GAME_FRAME_SECONDS:
            return
        self.stamp, seconds, before = now, min(seconds, 0.1), self.car.pose
        self.car.advance(seconds)
        has_floor = self._simulator.roads.distance(before.x, before.y) < EDGE_METRES
        if self.z < self.rest_z or not has_floor:
            self._falling += GRAVITY * seconds
            self.z += self._falling * seconds
            if self.z >= self.rest_z and has_floor:
                self.z, self._falling = self.rest_z, 0.0
                self._collide("Ground")
        elif self.z > self.rest_z + 0.1 or self._simulator.hits(self.car.pose):
            self.car.pose, self.car.speed = before, 0.0
            self._collide("Obstacle")

    def render(self) -> np.ndarray:
        self._simulator.car = self.car
        return self._simulator.render()

    def _collide(self, name: str) -> None:
        self.has_collided, self.collision_stamp, self.collision_with = True, self.stamp, name
