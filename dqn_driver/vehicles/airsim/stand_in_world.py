"""The built-in simulator, behaving as AirSim's car does. It is the stand-in's Unreal."""

import cmath
import math
import threading
import time

import numpy as np

from dqn_driver.task.actions import Controls, clamp
from dqn_driver.task.cars import CARS
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.airsim.forks import Fork
from dqn_driver.vehicles.sim.car import Car
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

GRAVITY = 9.8
RELEASED = Controls(0.0, 0.0, 0.0)
GAME_FRAME_SECONDS = 1 / 60
# Beyond this distance from any road, the world has no floor.
EDGE_METRES = 60.0
BURIED_METRES = 0.1
# CarPawn.cpp's share of the lock that is left at each speed.
STEERING_CURVE = ((0, 40, 120), (1.0, 0.7, 0.6))
# A car that meets a wall at up to the last of these angles slides along it.
GLANCING = np.radians([5, 10, 20, 30, 45]).tolist()


class StandInWorld:
    def __init__(self, settings: SimulatorSettings, fork: Fork, clock_speed: float = 1.0) -> None:
        self.lock = threading.RLock()
        self.api_control = False
        self.paused = False
        self._fork, self.clock_speed = fork, clock_speed
        gain = math.radians(fork.lock_degrees) / CARS["airsim"]["steering_limit"]
        self._settings = settings.but(
            sim_delay=0.0, sim_steering_gain=gain * settings.sim_steering_gain
        )
        self._simulator = Simulator(self._settings)
        self._rng, self._roads = np.random.default_rng(), self._simulator.roads
        starts = [self._roads.random_start(np.random.default_rng(i), 0.4) for i in range(50)]
        self._spawn = min(starts, key=lambda pose: abs(complex(pose.x, pose.y)))
        # The origin of z differs by fork, so a client cannot assume that the road is at 0.
        self._level_z = (0.25 if fork.axes == "ros" else -0.65) + self._roads.height(
            *self._spawn[:2]
        )
        self.stamp = self._started = time.time_ns()
        self.reset()

    @property
    def now(self) -> int:
        """Its clock, which runs on during a pause."""
        return self._started + round((time.time_ns() - self._started) * self.clock_speed)

    @property
    def z(self) -> float:
        return self._level_z - self._roads.height(*self.car.pose[:2]) - self._aloft

    @property
    def velocity(self) -> tuple[float, float, float]:
        """In NED."""
        flat = cmath.rect(self.car.speed, self.car.pose.yaw)
        return flat.real, -flat.imag, self._falling

    def reset(self) -> None:
        """Also draws new light, colours and obstacles, which the real one does not."""
        self._simulator.reset(self._rng)
        self._simulator.scatter_obstacles(self._spawn, self._rng)
        self.car, self._controls = Car(self._settings, self._spawn), RELEASED
        self._aloft = self._falling = 0.0
        self.has_collided, self.collision_stamp, self.collision_with = False, 0, ""

    def set_api_control(self, enabled: bool) -> None:
        if enabled != self.api_control:
            self._controls = RELEASED
        self.api_control = enabled

    def command(self, controls: Controls) -> None:
        """It holds until the next one, however long that takes."""
        if self.api_control:
            self._controls = controls

    def teleport(self, pose: Pose, z: float) -> None:
        """Keeps the speed, the controls and the collision record."""
        self.car.pose = pose
        self._simulator.scatter_obstacles(pose, self._rng)
        self._aloft += self.z - z

    def tick(self) -> None:
        """Catches up with its clock, at most once a game frame."""
        seconds = ((now := self.now) - self.stamp) / 1e9
        if self.paused or seconds < GAME_FRAME_SECONDS * self.clock_speed:
            return
        self.stamp, seconds, before = now, min(seconds, 0.1), self.car.pose
        self._simulator.move_obstacles(before, seconds)
        self._drive(seconds)
        has_floor = self._roads.distance(before.x, before.y) < EDGE_METRES
        if self._aloft > 0 or not has_floor:
            self._falling += GRAVITY * seconds
            self._aloft -= self._falling * seconds
            if self._aloft <= 0 and has_floor:
                self._aloft = self._falling = 0.0
                self._collide("Ground")
        elif self._aloft < -BURIED_METRES or self._hits(self.car.pose):
            self._slide(before, seconds)
            self._collide("Obstacle")

    def render(self) -> np.ndarray:
        """In the fork's own order of colours."""
        self._simulator.car = self.car
        return self._simulator.render()[..., :: 1 if self._fork.encoding == "rgb8" else -1]

    def _drive(self, seconds: float) -> None:
        car, controls = self.car, self._controls
        share = float(np.interp(car.speed / self._fork.speed_unit, *STEERING_CURVE))
        car.command(controls._replace(steering=share * clamp(controls.steering, -1, 1)))
        if car.speed:
            pitch = self._roads.pitch(car.pose, self._settings.car_length)
            car.speed = max(0.0, car.speed - GRAVITY * math.sin(pitch) * seconds)
        car.advance(seconds)

    def _slide(self, before: Pose, seconds: float) -> None:
        """Takes the nearest way that is free, and loses the speed that went into the wall."""
        car, speed = self.car, self.car.speed
        car.pose, car.speed = before, 0.0
        for turn in () if self._aloft < 0 else (side * a for a in GLANCING for side in (1, -1)):
            move = cmath.rect(speed * seconds * math.cos(turn), before.yaw + turn)
            pose = Pose(before.x + move.real, before.y + move.imag, before.yaw)
            if not self._hits(pose):
                car.pose, car.speed = pose, speed * math.cos(turn) ** (seconds / 0.1)
                return

    def _hits(self, pose: Pose) -> bool:
        return self._simulator.hits(pose) or self._simulator.hits_obstacle(pose)

    def _collide(self, name: str) -> None:
        self.has_collided, self.collision_stamp, self.collision_with = True, self.stamp, name
