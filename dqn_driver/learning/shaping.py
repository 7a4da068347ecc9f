"""The learner's own reward. No reported figure uses it.

The task's reward answers a steering command several steps late, and pays for holding the centre
line right up to a corner. The guide answers at once: it follows the commanded arc for most of
a second, and measures how far its end is from a line that a car can follow.
"""

import numpy as np
import shapely

from dqn_driver.config import Config
from dqn_driver.task.controls import ActionTable
from dqn_driver.task.driving_line import driving_line
from dqn_driver.task.maps import load_map
from dqn_driver.task.referee import Ending
from dqn_driver.task.roads import RoadMap, xy

# A command acts late, so the arc starts with a straight.
STRAIGHT_SECONDS = 0.11
# Misses are in units of `off_road_distance`. Beyond the worst, all misses are equally bad.
MISS_COST, WORST_MISS = 1.4, 1.15
GENTLE_BRAKING = 5.5
# A corner begins this long before its centre lines meet.
CORNER_SECONDS = 1.4


class Shaper:
    def __init__(self, config: Config, roads: RoadMap | None = None) -> None:
        self._config = config
        self._speeds = np.array(ActionTable(config).speeds)
        self._line = (
            driving_line(roads or load_map(config), config.guide_radius)
            if config.guide_weight
            else None
        )

    def on_arrival(self, steps: np.ndarray) -> np.ndarray:
        """The reward for reaching each step."""
        crashed = steps["ending"] > Ending.TIME_LIMIT
        return self._config.task_weight * steps["reward"] - self._config.crash_penalty * crashed

    def on_action(self, steps: np.ndarray) -> np.ndarray:
        """The reward for the action taken at each step."""
        config = self._config
        if self._line is None:
            return np.zeros(len(steps))
        steering = steps["steering"].astype(float)
        speed = np.maximum(steps["speed"] * bool(config.sprint_speed), config.target_speed)
        arc = config.guide_seconds * speed
        # Squared, since gentle steering is a brief correction while full lock is held for a corner.
        wheels = -steering * np.abs(steering) * config.steering_limit
        turn = np.tan(wheels) / config.wheelbase * arc * (config.target_speed / speed) ** 2
        chord = arc * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn)
        miss = _miss(self._line, steps, STRAIGHT_SECONDS * speed + chord) / config.off_road_distance
        reward = config.guide_weight * (1 - MISS_COST * np.minimum(miss, WORST_MISS))
        return reward + self._for_progress(self._line, steps) if config.sprint_speed else reward

    def _for_progress(self, line: RoadMap, steps: np.ndarray) -> np.ndarray:
        """Speed pays while there is room to slow down for a corner, and costs double when not."""
        config = self._config
        slowing = (config.sprint_speed**2 - config.target_speed**2) / (2 * GENTLE_BRAKING)
        room = slowing + CORNER_SECONDS * config.target_speed
        is_clear = (
            np.maximum(*(_miss(line, steps, room * share) for share in (0.5, 1)))
            < config.off_road_distance * 0.7
        )
        sprinting = self._speeds[steps["action"]] > config.target_speed
        return config.progress_weight * sprinting * np.where(is_clear, 1, -2)


def _miss(line: RoadMap, steps: np.ndarray, ahead: np.ndarray | float) -> np.ndarray:
    """Metres to the line from a point given in the car's own axes."""
    aim = steps["x"] + 1j * steps["y"] + np.exp(1j * steps["yaw"]) * ahead
    return line.nearest(shapely.points(xy(aim)))[1]
