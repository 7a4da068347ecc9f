"""The car's place on the road as three numbers, from its pose and the map."""

import numpy as np
import shapely

from dqn_driver.task.actions import ActionSettings
from dqn_driver.task.driving_line import driving_line
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap

LOOKAHEAD_SECONDS = 1.0
CORNER_RADIUS = 2 / 3  # of the look-ahead
# What each number is at 1: a share of the look-ahead, then radians.
FULL_SCALE = np.array([0.7 / 3, 0.5, 0.75])
# A line that is more nearly across the car's way than this is a side road.
CROSSWISE = np.radians(60)


class LaneSensor:
    def __init__(self, settings: ActionSettings, roads: RoadMap) -> None:
        """All lengths follow from the speed, so a policy file needs no more to be whole."""
        self._reach = LOOKAHEAD_SECONDS * settings.target_speed
        self._line = driving_line(roads, CORNER_RADIUS * self._reach)
        self._ends = self._line.segments @ [1, 1j]
        self._scale = FULL_SCALE * (self._reach, 1, 1)

    def __call__(self, pose: Pose) -> np.ndarray | None:
        """Offset, heading error and the bearing of the road ahead, each from -1 to 1.

        All are positive to the left. It is None when no road is in reach.
        """
        x, y, reach = pose.x, pose.y, self._reach
        near = self._line.tree.query(shapely.box(x - reach, y - reach, x + reach, y + reach))
        if not len(near):
            return None
        start, end = ((self._ends[near] - complex(x, y)) * np.exp(-1j * pose.yaw)).T
        length = np.abs(end - start)
        along = np.exp(1j * np.angle(end - start))
        car = -start / along  # in each segment's own axes
        gaps = np.abs(car - car.real.clip(0, length))
        if gaps.min() > reach:
            return None
        here = (gaps + reach * (np.abs(along.real) < np.cos(CROSSWISE))).argmin()
        way = 1 if along[here].real >= 0 else -1
        # Where the line crosses a circle round the car, nearest to straight ahead.
        half_chord = np.sqrt(np.maximum(reach**2 - car.imag**2, 0))
        stations = car.real + np.array([[1], [-1]]) * half_chord
        crossings = (start + along * stations)[
            (half_chord > 0) & (stations >= 0) & (stations <= length)
        ]
        bearing = min(np.angle(crossings), key=abs, default=0.0)
        state = (way * car[here].imag, -np.angle(way * along[here]), bearing)
        return (state / self._scale).clip(-1, 1).astype(np.float32).reshape(1, -1, 1)
