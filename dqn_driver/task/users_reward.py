"""A user's reward function, called with the parameters that DeepRacer gives one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.parts import import_named, is_users, users_code
from dqn_driver.task.actions import Action, ActionTable, clamp
from dqn_driver.task.maps import load_map
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.task.rewards import TAKEOVERS, CentreLine
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.settings import DrivingSettings

# A reward function sees a track with nothing on it.
NO_OBJECTS = """objects_location objects_left_of_center objects_speed objects_heading
    objects_distance objects_distance_from_center"""
LARGEST_REWARD = 1e30


@dataclass
class _Lap:
    """One car's lap so far."""

    last: Outcome
    action: Action
    is_reversed: bool
    along: float
    first_step: int
    metres: float = 0.0


class UsersReward(CentreLine):
    settings: Any
    skill = None

    def __init__(self, settings: DrivingSettings) -> None:
        super().__init__(settings)
        self._name = settings.reward
        if self._name.endswith(".py"):
            self._name += ":reward_function"
        self._laps: dict[str, _Lap] = {}

    def defaults(self) -> dict[str, Any]:
        """Nothing is known of its scale or symmetry, and it may count waypoints from the first."""
        own = {"guide_weight": 0.0, "task_weight": 1.0, "mirror": "auto", "skill_reward": -1e9}
        facing = "forwards" if self._roads.is_route else "either"
        return super().defaults() | own | {"start_facing": facing}

    def check(self) -> None:
        refuse_if(self._name == TAKEOVERS, "reward:=takeovers is for training on a ROS vehicle")
        refuse_if(
            not is_users(self._name),
            f"reward must be FILE.py or module:function, not {self._name!r}",
        )
        refuse_if(not callable(self._function), f"{self._name} is not a function")

    def earned(self, outcome: Outcome, action: Action, car: str = "") -> float:
        segment, along, left = self._roads.locate(outcome.x, outcome.y)
        lap = self._laps.get(car)
        if lap is None or lap.last.episode != outcome.episode or outcome.step <= lap.last.step:
            is_reversed = math.cos(outcome.yaw - self._roads.headings[segment]) < 0
            self._laps[car] = _Lap(outcome, action, is_reversed, along, outcome.step)
            return 0.0
        if self._roads.is_route:
            moved = math.remainder(along - lap.along, self._roads.length)
            lap.metres += -moved if lap.is_reversed else moved
        else:  # a town has no lap, and its roads are listed in any direction
            lap.metres += math.hypot(outcome.x - lap.last.x, outcome.y - lap.last.y)
            lap.is_reversed = math.cos(outcome.yaw - self._roads.headings[segment]) < 0
        params = self._params(outcome, lap, segment, along, left)
        lap.last, lap.action, lap.along = outcome, action, along
        if lap.metres >= self._roads.length:  # DeepRacer would start a new episode here
            lap.metres, lap.first_step = 0.0, outcome.step
        with users_code(self._name):
            reward = self._function(params)
        if not (isinstance(reward, Real | np.bool_) and abs(float(reward)) < LARGEST_REWARD):
            raise UserError(
                f"{self._name} returned {reward!r:.40} at step {outcome.step} of episode "
                f"{outcome.episode}; a reward must be a finite number"
            )
        return float(reward)

    def _params(
        self, outcome: Outcome, lap: _Lap, segment: int, along: float, left: float
    ) -> dict[str, Any]:
        settings, roads, back = self.settings, self._roads, lap.is_reversed
        steering, speed = self._actions.row(lap.action)
        right_edge, left_edge = roads.widths[segment].tolist()
        turn = outcome.yaw - roads.headings[segment]
        sides = abs(math.sin(turn)) * settings.wheelbase + abs(math.cos(turn)) * settings.car_width
        waypoints, stride = self._waypoints, 1 if roads.is_route else 2
        behind = len(waypoints) - 2 - stride * segment if back else stride * segment
        return {name: [] for name in NO_OBJECTS.split()} | {
            "x": outcome.x,
            "y": outcome.y,
            "heading": math.degrees(math.remainder(outcome.yaw, math.tau)),
            "speed": speed,
            "steering_angle": 0.0 - math.degrees(steering * settings.steering_limit),
            "steps": outcome.step - lap.first_step,
            "sim_time": outcome.step * settings.period,
            "progress": 100 * clamp(lap.metres / roads.length, 0.0, 1.0),
            "projection_distance": roads.length - along if back else along,
            "distance_from_center": outcome.distance,
            "is_left_of_center": (left > 0) != back,
            "is_reversed": back,
            "all_wheels_on_track": sides / 2 - right_edge <= left <= left_edge - sides / 2,
            "is_offtrack": outcome.ending == Ending.OFF_ROAD,
            "is_crashed": outcome.ending == Ending.COLLISION,
            "track_width": right_edge + left_edge,
            "track_length": roads.length,
            "waypoints": waypoints[:: -1 if back else 1],
            "closest_waypoints": [behind, behind + 1],
            "closest_objects": [0, 0],
            "object_in_camera": False,
        }

    @cached_property
    def _function(self) -> Callable[[dict[str, Any]], object]:
        return import_named(self._name)

    @cached_property
    def _roads(self) -> RoadMap:
        return load_map(self.settings)

    @cached_property
    def _actions(self) -> ActionTable:
        return ActionTable(self.settings)

    @cached_property
    def _waypoints(self) -> list[tuple[float, float]]:
        """Along a route. In a town, the two ends of each segment."""
        segments = self._roads.segments
        points = (
            [*segments[:, 0], segments[-1, 1]] if self._roads.is_route else segments.reshape(-1, 2)
        )
        return [(float(x), float(y)) for x, y in points]
