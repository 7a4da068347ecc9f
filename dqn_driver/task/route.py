"""A car's progress along the roads, and the lines that lead on from the road that it is on."""

import cmath
import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import SHARP_TURN, RoadMap, metres_along
from dqn_driver.task.settings import DrivingSettings
from dqn_driver.task.turns import Turn

# Metres, at the sedan's scale. A line runs on this far past its junction, and its corner is
# rounded over this much road.
SPACING, RUN_ON, ROUNDING = 0.5, 70.0, 15.0
# A car is on the next road once it is this far past the junction.
PAST = 9.0
# Round a corner, the inside lane is tighter than a car can turn. Between these curvatures, its
# line moves out to the middle of the road.
GENTLE, TIGHT = 0.04, 0.08
LINES_KEPT = 512
Ways = dict[Turn, np.ndarray]


class Place(NamedTuple):
    """Where the car is, on one way on."""

    turn: Turn
    line: np.ndarray  # from the car's nearest point onwards, x + iy
    middle: np.ndarray  # of the road, beside each of those
    gap: float  # from the car to the line


def ways_on(roads: RoadMap, path: np.ndarray) -> Ways:
    """The roads from the end of `path`. The only way on counts as straight, however it bends."""
    onward = [p for _, p in roads.onward(path)]
    bends = [cmath.phase((p[1] - p[0]) / (path[-1] - path[-2])) for p in onward]
    order = sorted(range(len(onward)), key=lambda i: abs(bends[i]))
    ways: Ways = {}
    is_one_sided = len({bend > 0 for bend in bends}) == 1
    middle = 0.0
    if order and (is_one_sided or abs(bends[order[0]]) < SHARP_TURN):
        ways[Turn.STRAIGHT], middle = onward[order[0]], bends[order.pop(0)]
    for i in order:
        ways.setdefault(Turn.LEFT if bends[i] > middle else Turn.RIGHT, onward[i])
    return ways


def length_of(path: np.ndarray) -> float:
    return float(np.abs(np.diff(path)).sum())


class Route:
    """It follows the car onto whichever road it takes."""

    path: np.ndarray
    ways: Ways
    _index: int
    _lines: dict[Turn, tuple[np.ndarray, np.ndarray]]
    taken: Turn | None  # the way that led to this road, unless the car started on it

    def __init__(
        self, settings: DrivingSettings, roads: RoadMap, on_road: Callable[[], None]
    ) -> None:
        """`on_road` is called whenever `path` and `ways` have changed."""
        self._roads, self._on_road, self._side = roads, on_road, settings.lane_side
        self._unit = settings.scale
        self._spacing = SPACING * self._unit
        self._lines_from = lru_cache(LINES_KEPT)(self._draw_lines)

    @property
    def to_junction(self) -> float:
        """Metres to the end of this road; negative once past it."""
        return (self._end - self._index) * self._spacing

    @property
    def from_junction(self) -> float:
        return self._index * self._spacing

    def start(self, pose: Pose) -> None:
        path, index = self._roads.path_under(pose)
        self._enter(path, length_of(path[: index + 1]), None)

    def follow(self, pose: Pose) -> list[Place]:
        """The car's place on each way on, nearest first."""
        at, places = complex(pose.x, pose.y), []
        first = max(0, self._index - round(PAST / SPACING))
        for turn, (line, middle) in self._lines.items():
            gaps = np.abs(line[first : self._index + round(2 * PAST / SPACING)] - at)
            index = min(first + int(gaps.argmin()), len(line) - 2)
            aside = (
                (at - line[index]) / cmath.rect(1, cmath.phase(line[index + 1] - line[index]))
            ).imag
            gap = abs(aside) if gaps.min() < abs(aside) + self._spacing else gaps.min()
            places.append((gap, index, Place(turn, line[index:], middle[index:], float(gap))))
        places.sort(key=lambda place: place[0])
        _, self._index, nearest = places[0]
        if self.to_junction < -PAST * self._unit and self.ways:
            self._enter(self.ways[nearest.turn], -self.to_junction, nearest.turn)
            return self.follow(pose)
        return [place for *_, place in places]

    def _enter(self, path: np.ndarray, along: float, taken: Turn | None) -> None:
        self.path, self._index, self.taken = path, round(along / self._spacing), taken
        self.ways, self._end, self._lines = self._lines_from(*path[:2].tolist())
        self._on_road()

    def _draw_lines(
        self, first: complex, second: complex
    ) -> tuple[Ways, int, dict[Turn, tuple[np.ndarray, np.ndarray]]]:
        path = next(p for p in self._roads.leaving[first] if p[1] == second)
        ways = ways_on(self._roads, path)
        lines = {turn: self._line(path, after) for turn, after in ways.items()}
        end = round(length_of(path) / self._spacing)
        return ways, end, lines or {Turn.STRAIGHT: self._line(path, path[-1:])}

    def _line(self, path: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        while len(after) > 1 and length_of(after) < RUN_ON * self._unit:
            if not (ways := ways_on(self._roads, after)):
                break
            after = np.append(after, next(iter(ways.values()))[1:])
        points = np.append(path, after[1:])
        stations = metres_along(points)
        last = min(stations[-1], length_of(path) + RUN_ON * self._unit)
        even = np.interp(np.arange(0, last + 2 * self._spacing, self._spacing), stations, points)
        middle = _rounded(even)
        headings = np.unwrap(np.angle(np.gradient(middle)))
        inwards = _rounded(np.gradient(headings)) * self._side / SPACING
        offset = self._side * self._roads.widths_at(middle).mean(axis=1) / 2
        offset *= np.interp(inwards, (GENTLE, TIGHT), (1, 0))
        return middle + 1j * np.exp(1j * headings) * offset, middle


def _rounded(values: np.ndarray) -> np.ndarray:
    half = math.floor(ROUNDING / SPACING / 2)
    padded = np.pad(values, half, "reflect", reflect_type="odd")
    return np.convolve(padded, np.full(2 * half + 1, 1 / (2 * half + 1)), "valid")
