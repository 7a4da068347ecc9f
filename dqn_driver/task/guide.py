"""The guide: a planner's reward, with expert labels for every action. No reported figure uses it.

The task's reward answers a steering command several steps late, and pays for holding the centre
line right up to a corner. The guide answers at once: it follows the commanded arc for most of
a second, and measures how far its end is from a line that a car can follow. It needs only the
pose, so it can also say what each action that was not taken would have earned.
"""

import math
from typing import Any

import numpy as np
import shapely

from dqn_driver.task.actions import ActionTable, action_of
from dqn_driver.task.driving_line import driving_line
from dqn_driver.task.response import Response
from dqn_driver.task.roads import RoadMap, xy

# Costs are in units of `off_road_distance`. Beyond the worst, all misses are equally bad.
MISS_COST, WORST_MISS = 1.4, 1.6
CHANGE_COST, STEERING_COST = 0.15, 0.055
BRAKING = 7.0
# For a measured car: the radians that its tightest arc turns, and the line's radius over its own.
MEASURED_TURN, LINE_RADIUS = 0.75, 0.7
# This share of each recent command is still to come. That matters with a longer delay than
# expected, or for a nimble car.
PENDING = 0.6
# A corner begins this long before its centre lines meet.
CORNER_SECONDS = 1.2
# The brake is wholly right this near a block, in seconds of cruising, and wholly wrong this far.
BRAKE_SECONDS, BRAKE_COST = (1.2, 2.0), 1.5


class Guide:
    def __init__(self, settings: Any, roads: RoadMap, response: Response | None = None) -> None:
        """A measured `response` overrules the settings only where it clearly differs from them."""
        self._actions, self._response = ActionTable(settings), Response(1.0, math.inf, 0.0)
        is_nimble = settings.is_nimble
        delay = round(settings.guide_delay / settings.period)
        self._pending = min(settings.command_history, delay) * is_nimble
        if response and not response.is_as_described:
            self._response = response
            settings = settings.but(
                guide_seconds=MEASURED_TURN / response.tightest / settings.target_speed,
                guide_radius=max(settings.guide_radius, LINE_RADIUS / response.tightest),
            )
        if response and abs(response.delay - settings.guide_delay / settings.period) > 0.6:
            is_late = response.delay * settings.period > settings.guide_delay
            delay = round(response.delay) - 1
            self._pending = min(settings.command_history, delay) * (is_late or is_nimble)
            settings = settings.but(guide_delay=response.delay * settings.period)
        self._settings, self._line = settings, driving_line(roads, settings.guide_radius)

    def __call__(self, steps: np.ndarray) -> np.ndarray:
        """What each step's own command earns, and then what each action of the table would."""
        settings, actions = self._settings, self._actions
        steering = np.column_stack([steps["steering"], np.tile(actions.steering, (len(steps), 1))])
        earned = self._for_steering(steps[:, None], steering)
        if not (settings.sprint_speed or settings.brake):
            return earned
        taken = [actions.speed(action_of(step)) for step in steps]
        speeds = np.column_stack([taken, np.tile(actions.speeds, (len(steps), 1))])
        if settings.sprint_speed:
            earned += self._for_progress(steps[:, None], speeds.clip(settings.target_speed))
        return earned + self._for_braking(steps[:, None], speeds) if settings.brake else earned

    def _for_steering(self, steps: np.ndarray, steering: np.ndarray) -> np.ndarray:
        settings = self._settings
        speed = np.maximum(steps["speed"] * bool(settings.sprint_speed), settings.target_speed)
        arc = settings.guide_seconds * speed
        turn = self._curvature(steering) * arc * (settings.target_speed / speed) ** 2
        chord = arc * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn)
        pending = self._curvature(steps["state"][..., : self._pending]).sum(axis=-1)
        swing = np.exp(0.5j * PENDING * pending * speed * settings.period)
        ahead = settings.guide_delay * speed * swing + chord * swing**2
        miss = self._miss(steps, ahead) / settings.off_road_distance
        effort = STEERING_COST * np.abs(steering)
        if settings.command_history:
            effort += CHANGE_COST * np.abs(steering - steps["state"][..., 0])
        cost = np.minimum(miss, WORST_MISS) + settings.smoothness * effort
        return settings.guide_weight * (1 - MISS_COST * cost)

    def _miss(self, steps: np.ndarray, ahead: np.ndarray) -> np.ndarray:
        if not self._settings.has_course:
            return _miss(self._line, steps, ahead)
        off = [np.abs(np.angle(ahead) - steps[aim]) for aim in ("aim_left", "aim_right")]
        return np.abs(ahead) * np.minimum(*off)

    def _for_braking(self, steps: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """What is lost by moving where the car should stop, or by stopping where it should not."""
        seconds = np.where(steps["room"] > 0, steps["room"] / self._settings.target_speed, np.inf)
        urgency = np.interp(seconds, BRAKE_SECONDS, (1, 0))
        return -self._settings.guide_weight * BRAKE_COST * np.where(speeds, urgency, 1 - urgency)

    def _curvature(self, steering: np.ndarray) -> np.ndarray:
        return self._response.curvature(self._settings.curvature(steering))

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
