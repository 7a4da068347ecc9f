"""The guide: a planner's reward, with expert labels for every action. No reported figure uses it.

The task's reward answers a steering command several steps late, and pays for holding the centre
line right up to a corner. The guide answers at once: it follows the commanded arc for most of
a second, and measures how far its end is from a line that a car can follow. It needs only the
pose, so it can also say what each action that was not taken would have earned.
"""

import numpy as np
import shapely

from dqn_driver.task.actions import ActionTable, action_of
from dqn_driver.task.driving_line import driving_line
from dqn_driver.task.roads import RoadMap, xy
from dqn_driver.task.settings import DrivingSettings

# Costs are in units of `off_road_distance`. Beyond the worst, all misses are equally bad.
MISS_COST, WORST_MISS = 1.4, 1.6
CHANGE_COST, STEERING_COST = 0.15, 0.055
BRAKING = 7.0
# A corner begins this long before its centre lines meet.
CORNER_SECONDS = 1.2


class Guide:
    def __init__(self, settings: DrivingSettings, roads: RoadMap) -> None:
        self._settings, self._actions = settings, ActionTable(settings)
        self._line = driving_line(roads, settings.guide_radius)

    def __call__(self, steps: np.ndarray) -> np.ndarray:
        """What each step's own command earns, and then what each action of the table would."""
        settings, actions = self._settings, self._actions
        steering = np.column_stack([steps["steering"], np.tile(actions.steering, (len(steps), 1))])
        earned = self._for_steering(steps[:, None], steering)
        if settings.sprint_speed > settings.target_speed:
            taken = [actions.speed(action_of(step)) for step in steps]
            speeds = np.column_stack([taken, np.tile(actions.speeds, (len(steps), 1))])
            earned += self._for_progress(steps[:, None], speeds)
        return earned

    def _for_steering(self, steps: np.ndarray, steering: np.ndarray) -> np.ndarray:
        settings = self._settings
        speed = np.maximum(steps["speed"] * bool(settings.sprint_speed), settings.target_speed)
        arc = settings.guide_seconds * speed
        curvature = np.tan(-steering * settings.steering_limit) / settings.wheelbase
        turn = curvature * arc * (settings.target_speed / speed) ** 2
        chord = arc * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn)
        straight = settings.guide_delay * speed
        miss = _miss(self._line, steps, straight + chord) / settings.off_road_distance
        effort = STEERING_COST * np.abs(steering)
        if settings.command_history:
            effort += CHANGE_COST * np.abs(steering - steps["state"][..., 0])
        cost = np.minimum(miss, WORST_MISS) + settings.smoothness * effort
        return settings.guide_weight * (1 - MISS_COST * cost)

    def _for_progress(self, steps: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Speed pays while there is room to slow down for a corner, and costs double when not."""
        settings = self._settings
        slowing = (settings.sprint_speed**2 - settings.target_speed**2) / (2 * BRAKING)
        room = slowing + CORNER_SECONDS * settings.target_speed
        is_clear = (
            np.maximum(*(_miss(self._line, steps, room * share) for share in (0.5, 1)))
            < settings.off_road_distance * 0.7
        )
        haste = (speeds - settings.target_speed) / (settings.sprint_speed - settings.target_speed)
        return settings.progress_weight * haste * np.where(is_clear, 1, -2)


def _miss(line: RoadMap, steps: np.ndarray, ahead: np.ndarray | float) -> np.ndarray:
    """Metres to the line from points given in the car's own axes."""
    aim = steps["x"] + 1j * steps["y"] + np.exp(1j * steps["yaw"]) * ahead
    return line.nearest(shapely.points(xy(aim.ravel())))[1].reshape(aim.shape)
