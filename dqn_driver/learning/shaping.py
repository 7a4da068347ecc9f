"""The learner's own reward. No reported figure uses it.

The task's reward answers a steering command several steps late, and pays for holding the centre
line right up to a corner. The guide answers at once: it follows the commanded arc for most of
a second, and measures how far its end is from a line that a car can follow. It needs only the
pose, so it can also say what each action that was not taken would have earned.
"""

from typing import NamedTuple

import numpy as np
import shapely

from dqn_driver.config import Config
from dqn_driver.task.controls import ActionTable
from dqn_driver.task.driving_line import driving_line
from dqn_driver.task.maps import load_map
from dqn_driver.task.referee import Ending
from dqn_driver.task.roads import RoadMap, xy

# A command acts late, so the arc starts with a straight.
STRAIGHT_SECONDS = 0.2
# Costs are in units of `off_road_distance`. Beyond the worst, all misses are equally bad.
MISS_COST, WORST_MISS = 1.4, 1.6
CHANGE_COST, STEERING_COST = 0.15, 0.055
BRAKING = 7.0
# A corner begins this long before its centre lines meet.
CORNER_SECONDS = 1.2


class Rewards(NamedTuple):
    arrival: np.ndarray  # for reaching each step
    action: np.ndarray  # for the action taken there
    alternatives: np.ndarray  # how much more each action of the table would have earned


class Shaper:
    def __init__(self, config: Config, roads: RoadMap | None = None) -> None:
        self._config = config
        self._actions = actions = ActionTable(config)
        self._steering, self._speeds = np.array(actions.steering), np.array(actions.speeds)
        self._line = (
            driving_line(roads or load_map(config), config.guide_radius)
            if config.guide_weight
            else None
        )

    def __call__(self, steps: np.ndarray) -> Rewards:
        config, count = self._config, len(steps)
        crashed = steps["ending"] > Ending.TIME_LIMIT
        arrival = config.task_weight * steps["reward"] - config.crash_penalty * crashed
        if self._line is None:
            return self._clipped(arrival, np.zeros((count, 1 + len(self._steering))))
        steering = np.column_stack([steps["steering"], np.tile(self._steering, (count, 1))])
        guide = self._for_steering(self._line, steps[:, None], steering)
        if config.sprint_speed > config.target_speed:
            taken = (
                self._actions.rows_of(steps["command"])[:, 1]
                if config.continuous
                else self._speeds[steps["action"]]
            )
            speeds = np.column_stack([taken, np.tile(self._speeds, (count, 1))])
            guide += self._for_progress(self._line, steps[:, None], speeds)
        return self._clipped(arrival, guide)

    def _clipped(self, arrival: np.ndarray, guide: np.ndarray) -> Rewards:
        if limit := self._config.reward_clip:
            arrival, guide = arrival.clip(-limit, limit), guide.clip(-limit, limit)
        return Rewards(arrival, guide[:, 0], guide[:, 1:] - guide[:, :1])

    def _for_steering(self, line: RoadMap, steps: np.ndarray, steering: np.ndarray) -> np.ndarray:
        config = self._config
        speed = np.maximum(steps["speed"] * bool(config.sprint_speed), config.target_speed)
        arc = config.guide_seconds * speed
        curvature = np.tan(-steering * config.steering_limit) / config.wheelbase
        turn = curvature * arc * (config.target_speed / speed) ** 2
        chord = arc * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn)
        miss = _miss(line, steps, STRAIGHT_SECONDS * speed + chord) / config.off_road_distance
        effort = STEERING_COST * np.abs(steering)
        if config.command_history:
            effort += CHANGE_COST * np.abs(steering - steps["state"][..., 0])
        cost = np.minimum(miss, WORST_MISS) + config.smoothness * effort
        return config.guide_weight * (1 - MISS_COST * cost)

    def _for_progress(self, line: RoadMap, steps: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Speed pays while there is room to slow down for a corner, and costs double when not."""
        config = self._config
        slowing = (config.sprint_speed**2 - config.target_speed**2) / (2 * BRAKING)
        room = slowing + CORNER_SECONDS * config.target_speed
        is_clear = (
            np.maximum(*(_miss(line, steps, room * share) for share in (0.5, 1)))
            < config.off_road_distance * 0.7
        )
        haste = (speeds - config.target_speed) / (config.sprint_speed - config.target_speed)
        return config.progress_weight * haste * np.where(is_clear, 1, -2)


def _miss(line: RoadMap, steps: np.ndarray, ahead: np.ndarray | float) -> np.ndarray:
    """Metres to the line from points given in the car's own axes."""
    aim = steps["x"] + 1j * steps["y"] + np.exp(1j * steps["yaw"]) * ahead
    return line.nearest(shapely.points(xy(aim.ravel())))[1].reshape(aim.shape)
