"""A driver that knows the map: pure pursuit along a route that turns at random."""

import math

import numpy as np

from dqn_driver.task.actions import clamp
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap, metres_along
from dqn_driver.task.settings import DrivingSettings

REACTION_SECONDS = 0.35
LOOKAHEAD_SECONDS = 0.8
# Plain pure pursuit turns in too gently for a right angle near the limit of grip.
GAIN = 1.5
SHORTEST_LOOKAHEAD = 4.0
# In wheelbases. A small car is quick for its size, and would aim across whole bends.
LONGEST_REACTION, LONGEST_LOOKAHEAD = 1.25, 2.8


class ScriptedDriver:
    def __init__(self, roads: RoadMap, car: DrivingSettings, rng: np.random.Generator) -> None:
        self._car = car
        self._rng = rng
        self._roads = roads
        self._route = np.empty(0, complex)

    def start(self, pose: Pose) -> None:
        path, here = self._roads.path_under(pose)
        self._route, self._steering = path[here:], 0.0

    def steer(self, pose: Pose, speed: float) -> float:
        heading = np.exp(1j * pose.yaw)
        reaction = min(speed * REACTION_SECONDS, LONGEST_REACTION * self._car.wheelbase)
        position = complex(pose.x, pose.y) + heading * reaction
        if self._car.is_nimble:  # it is still turning from the last command, and would weave
            heading *= np.exp(1j * self._car.curvature(self._steering) * reaction / 2)
        lookahead = min(speed * LOOKAHEAD_SECONDS, LONGEST_LOOKAHEAD * self._car.wheelbase)
        lookahead = max(lookahead, SHORTEST_LOOKAHEAD * self._car.scale)
        while np.abs(np.diff(self._route[:4000])).sum() < 4 * lookahead and self._extend_route():
            pass
        travelled = metres_along(self._route[:4000])
        near = self._route[: len(travelled)][travelled <= 2 * lookahead]
        here = min(int(np.abs(near - position).argmin()), len(self._route) - 2)
        aim = min(int(np.searchsorted(travelled, travelled[here] + lookahead)), len(travelled) - 1)
        target = (self._route[aim] - position) / heading
        self._route = self._route[here:]
        curvature = 2 * target.imag / max(abs(target) ** 2, 1e-6)
        angle = math.atan(curvature * self._car.wheelbase)
        self._steering = clamp(-GAIN * angle / self._car.steering_limit, -1.0, 1.0)
        return self._steering

    def _extend_route(self) -> bool:
        onward = self._roads.onward(self._route)
        if onward:
            _, path = onward[self._rng.integers(len(onward))]
            self._route = np.concatenate([self._route, path[1:]])
        return bool(onward)
