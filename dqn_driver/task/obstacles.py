"""Parked cars, cones, boxes and slow cars in the road, placed afresh for each episode."""

import cmath
import math
from functools import cached_property

import numpy as np
import shapely

from dqn_driver.core.errors import refuse_if
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap, points_along
from dqn_driver.task.settings import DrivingSettings
from dqn_driver.task.things import NO_THINGS, SIZES, THING, Kind, gaps_to

# Metres, at the sedan's scale. A car needs these to swerve: from a junction, from its start, and
# from one obstacle to the next.
FROM_JUNCTION, FROM_START, APART = 21.0, 18.0, 25.0
# What a pass keeps to spare; and how far from the middle of its lane an obstacle may stand.
CLEARANCE, SPREAD = 0.85, 1.5
# A car ahead sets off within this range, and goes at this share of the cruising speed.
SETS_OFF, SLOW = 40.0, 0.22
MOVING_SHARE, KERBSIDE_SHARE, BLOCKS_SHARE = 0.4, 0.3, 0.6
VISIBLE = 70.0
KINDS = (Kind.CAR, Kind.CAR, Kind.CONE, Kind.BOX)


def furthest_aside(settings: DrivingSettings, half_width: float) -> float:
    """That a car can pass from the middle of a road, and be safely on it."""
    on_road = settings.off_road_distance - 0.5 * settings.scale
    return min(half_width - settings.car_width / 2, on_road)


class Obstacles:
    def __init__(self, settings: DrivingSettings, roads: RoadMap) -> None:
        self._settings, self._roads, self._unit = settings, roads, settings.scale
        self.things = NO_THINGS
        self._movers: list[_Mover] = []

    def check(self) -> None:
        widest = self._roads.widths.sum(axis=1).max()
        most, count = 100 / APART, self._settings.obstacles
        refuse_if(
            count > most,
            f"obstacles:={count:g} would close every road: a car needs {APART:g} m to swerve "
            f"from one to the next, so 100 m holds at most {most:g}",
        )
        refuse_if(
            not self._kinds_for(widest / 2),
            f"obstacles would close every road: the widest, of {widest:.2g} m, leaves a car of "
            f"{self._settings.car_width:.2g} m no way round one",
        )
        refuse_if(
            self._lengths.max() < 2 * FROM_JUNCTION * self._unit,
            f"obstacles need a road of {2 * FROM_JUNCTION * self._unit:.3g} m between junctions, "
            f"and this map's longest is {self._lengths.max():.3g} m",
        )

    def scatter(self, start: Pose, rng: np.random.Generator) -> None:
        """On the roads that an episode from there can reach."""
        settings, unit, here = self._settings, self._unit, complex(start.x, start.y)
        reach = settings.episode_seconds * max(settings.target_speed, settings.sprint_speed)
        is_blocked, self._movers = rng.random() < settings.blocked, []
        things: list[tuple[object, ...]] = []
        near = self._roads.road_tree.query(shapely.Point(start[:2]), "dwithin", reach)
        for index in np.sort(near).tolist():
            road, stations = self._roads.roads[index], self._stations(index, rng)
            ends = (FROM_JUNCTION - APART) * unit
            # Its neighbour may be moving too, but only ever the same way.
            bounds = np.array([ends, *stations, road.length - ends])
            places = zip(bounds, stations, bounds[2:], *_on(road, stations), strict=False)
            for before, station, after, at, along in places:
                if not FROM_START * unit < abs(at - here) < reach:
                    continue
                half = float(self._roads.widths_at(np.array([at])).mean())
                closes = is_blocked and rng.random() < BLOCKS_SHARE
                row = self._block(half, rng) if closes else self._in_the_way(half, rng)
                if len(row) == 1 and row[0][0] == Kind.CAR and rng.random() < MOVING_SHARE:
                    span = (before + APART * unit, after - APART * unit)
                    self._movers.append(_Mover(len(things), road, station, row[0][1], span))
                things += [
                    (kind, at + along * offset, along, self._size(kind), rng.integers(1 << 16))
                    for kind, offset in row
                ]
        self.things = np.array(things, THING)

    def move(self, pose: Pose, seconds: float) -> None:
        metres = SLOW * self._settings.target_speed * seconds
        for mover in self._movers:
            mover.move(self.things[mover.index], pose, SETS_OFF * self._unit, metres)

    def around(self, pose: Pose) -> np.ndarray:
        gaps = np.abs(self.things["at"] - complex(pose.x, pose.y))
        return self.things[gaps < VISIBLE * self._unit]

    def hit(self, things: np.ndarray, pose: Pose) -> bool:
        """Whether the car, taken as a capsule, touches any of these."""
        length, width = self._settings.car_length, self._settings.car_width
        axis = np.linspace(-0.5, 0.5, 7) * cmath.rect(max(0, length - width), pose.yaw)
        return bool((gaps_to(things, complex(pose.x, pose.y) + axis) < width / 2).any())

    @cached_property
    def _lengths(self) -> np.ndarray:
        return shapely.length(self._roads.roads)

    def _stations(self, index: int, rng: np.random.Generator) -> np.ndarray:
        length = self._lengths[index] / self._unit
        free = length - 2 * FROM_JUNCTION
        count = math.floor(self._settings.obstacles * length / 100 + rng.random())
        count = max(0, min(count, math.floor(free / APART) + 1))
        slack = np.sort(rng.random(count)) * (free - (count - 1) * APART)
        return (FROM_JUNCTION + slack + APART * np.arange(count)) * self._unit

    def _size(self, kind: Kind) -> np.ndarray:
        return np.multiply(SIZES[kind], self._unit)

    def _least_aside(self, kind: Kind, half: float) -> float:
        """From the middle of the road, for there to be a way round."""
        needed = self._size(kind)[1] + self._settings.car_width / 2 + CLEARANCE * self._unit
        return float(needed - furthest_aside(self._settings, half))

    def _kinds_for(self, half: float) -> list[Kind]:
        most = {kind: min(SPREAD * self._unit, half - self._size(kind)[1]) for kind in KINDS}
        return [kind for kind in KINDS if self._least_aside(kind, half) < most[kind]]

    def _in_the_way(self, half: float, rng: np.random.Generator) -> list[tuple[Kind, complex]]:
        if not (kinds := self._kinds_for(half)):
            return []
        kind, side = kinds[rng.integers(len(kinds))], rng.choice([-1j, 1j])
        aside = abs(self._settings.lane_side * half / 2 + rng.uniform(-1, 1) * SPREAD * self._unit)
        aside = min(max(aside, self._least_aside(kind, half)), half - self._size(kind)[1])
        row = [(kind, side * aside)]
        if rng.random() < KERBSIDE_SHARE and aside > SPREAD * self._unit / 3:
            ahead = rng.choice([-1, 1]) * rng.uniform(6, 9) * self._unit
            row.append((Kind.CAR, ahead + side * (half - 0.6 * self._unit)))
        return row

    def _block(self, half: float, rng: np.random.Generator) -> list[tuple[Kind, complex]]:
        """A row from kerb to kerb, with no gap as wide as the car."""
        row, edge = [], -half
        while (edge := edge + rng.uniform(0.1, 0.6) * self._settings.car_width) < half:
            width = self._size(kind := KINDS[rng.integers(len(KINDS))])[1]
            row.append((kind, rng.uniform(-0.7, 0.7) * self._unit + 1j * (edge + width)))
            edge += 2 * width
        return row


class _Mover:
    """A car that drives on ahead, as far as it leaves room to pass."""

    def __init__(
        self,
        index: int,
        road: shapely.LineString,
        station: float,
        offset: complex,
        span: tuple[float, float],
    ) -> None:
        self.index, self._road, self._station, self._offset = index, road, station, offset
        self._span, self._way = span, 0

    def move(self, thing: np.void, pose: Pose, sets_off: float, metres: float) -> None:
        if not self._way:
            relative = (thing["at"] - complex(pose.x, pose.y)) / thing["along"]
            if abs(relative) < sets_off and abs(relative.imag) < sets_off / 3:
                self._way = 1 if relative.real > 0 else -1
        elif self._span[0] < (station := self._station + self._way * metres) < self._span[1]:
            self._station = station
            at, thing["along"] = _on(self._road, station)
            thing["at"] = at + thing["along"] * self._offset


def _on(road: shapely.LineString, stations: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The points, and the road's direction there."""
    here, ahead = points_along(road, np.add.outer([0, 0.01], stations))
    return here, (ahead - here) / abs(ahead - here)
