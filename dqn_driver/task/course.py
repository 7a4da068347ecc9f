"""Where a car should go next: in its lane, the way that it is told, and round what is ahead."""

import cmath
from typing import NamedTuple

import numpy as np

from dqn_driver.task.obstacles import CLEARANCE, furthest_aside
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.route import SPACING, Place, Route
from dqn_driver.task.settings import DrivingSettings
from dqn_driver.task.turns import Turn

# Metres, at the sedan's scale. A turn is announced this far before its junction.
NOTICE = (22.0, 60.0)
# This share of commands is drawn from all three, as a user's need not fit the junction.
ANY_TURN = 0.15
# A junction reaches this many road widths from its middle.
JUNCTION = 1.5
# Two ways that are within this of being as near are both right.
TIE = 0.8
# The aim starts to move aside at the first of these gaps to an obstacle, and has by the second.
SWERVE = (21.0, 13.0)
SIGHT = 35.0
# Where there is room, it passes this much wider than it must.
SPARE = 0.5
# Things this near each other are passed as one.
TOGETHER = 11.0
# A camera loses sight of what it is passing, so the way back is gentle.
RETURN = 0.7


class Guidance(NamedTuple):
    """As in an `Outcome`."""

    turn: int = Turn.STRAIGHT
    junction: int = 0
    line_gap: float = 0.0
    room: float = 0.0
    aim_left: float = 0.0
    aim_right: float = 0.0


class Course:
    def __init__(self, settings: DrivingSettings, roads: RoadMap) -> None:
        self._settings, self._roads, self._unit = settings, roads, settings.scale
        self._route = Route(settings, roads, self._choose_turn)
        self._reach = (settings.guide_delay + settings.guide_seconds) * settings.target_speed

    def start(self, pose: Pose, rng: np.random.Generator) -> None:
        self._rng, self._allowed, self.has_strayed = rng, set(Turn), False
        self._route.start(pose)

    def guide(self, pose: Pose, things: np.ndarray, told: Turn | None = None) -> Guidance:
        """`told` is for a drive that is over, whose turns were drawn then."""
        route, roads = self._route, self._roads
        places = route.follow(pose)
        if places[0].gap > roads.width:  # it has taken a way that has no line
            route.start(pose)
            places = route.follow(pose)
        if told is not None:
            self._allow(told)
        places = [place for place in places if place.turn in self._allowed]
        self.has_strayed |= places[0].gap > roads.width and self._settings.commands_turns
        near = [place for place in places if place.gap < places[0].gap + TIE * self._unit]
        near = [place for place in near if place.turn == Turn.STRAIGHT] or near
        bearings, rooms = zip(*(self._aims(pose, place, things) for place in near), strict=True)
        aims = [bearing for each in bearings for bearing in each]
        reach = JUNCTION * roads.width
        junction = min(2, len(route.ways)) * (route.to_junction < reach)
        junction = junction or int(route.from_junction < reach)
        turn = self._turn if route.to_junction < self._notice else Turn.STRAIGHT
        return Guidance(turn, junction, places[0].gap, min(rooms), max(aims), min(aims))

    def _choose_turn(self) -> None:
        route, rng = self._route, self._rng
        self.has_strayed |= route.taken is not None and route.taken not in self._allowed
        self._turn, self._notice = Turn.STRAIGHT, 0.0
        if not self._settings.commands_turns:
            return
        is_any = rng.random() < ANY_TURN or not route.ways
        turns = [Turn.LEFT, Turn.STRAIGHT, Turn.RIGHT] if is_any else list(route.ways)
        self._turn = turns[rng.integers(len(turns))]
        self._notice = rng.uniform(*NOTICE) * self._unit
        self._allow(self._turn)

    def _allow(self, told: Turn) -> None:
        usual = [turn for turn in (told, Turn.STRAIGHT) if turn in self._route.ways]
        self._allowed = set(usual[:1] or Turn)

    def _aims(self, pose: Pose, place: Place, things: np.ndarray) -> tuple[list[float], float]:
        """The bearings of the points to aim at; and the room, if the road is blocked."""
        at, heading = complex(pose.x, pose.y), cmath.rect(1, pose.yaw)
        line = place.line[: round(SIGHT / SPACING)]
        lefts = 1j * np.exp(1j * np.angle(np.gradient(line)))
        beyond = np.abs(line - at) >= np.hypot(self._reach, place.gap)
        ahead = int(beyond.argmax()) if beyond.any() else len(line) - 1
        offsets, room = [0.0], 0.0
        if len(things):
            aside = ((at - line[0]) / lefts[0]).real
            back = aside - np.clip(aside, -RETURN * self._unit, RETURN * self._unit)
            back *= (np.abs(things["at"] - at) < TOGETHER * self._unit).any()
            drift = (heading / lefts[0]).real
            offsets, room = self._way_round(place, line, lefts, things, (aside, drift, back))
        aims = line[ahead] + lefts[ahead] * np.array(offsets)
        return np.angle((aims - at) / heading).tolist(), room

    def _way_round(
        self,
        place: Place,
        line: np.ndarray,
        lefts: np.ndarray,
        things: np.ndarray,
        car: tuple[float, float, float],
    ) -> tuple[list[float], float]:
        """Offsets from the line that clear the next thing in the way."""
        settings, unit, (aside, drift, back) = self._settings, self._unit, car
        beside = np.abs(things["at"][:, None] - line).argmin(axis=1)
        relative = (things["at"] - line[beside]) / lefts[beside]
        along, across = beside * SPACING * unit - relative.imag, relative.real
        lengths, widths = things["size"][:, 0], things["size"][:, 1]
        gaps, needs = along - lengths - settings.car_length / 2, widths + settings.car_width / 2
        needs += CLEARANCE * unit
        is_ahead = (along + lengths > settings.car_length / 2) & (np.abs(relative.imag) < 3 * unit)
        is_ahead &= np.abs(across) < self._roads.width
        is_in_way = is_ahead & (np.minimum(np.abs(across), np.abs(across - back)) < needs)
        if not is_in_way.any():
            return [back], 0.0
        first = int(np.where(is_in_way, gaps, np.inf).argmin())
        abreast = is_ahead & (np.abs(along - along[first]) < TOGETHER * unit)
        middle = ((place.middle[beside[first]] - line[beside[first]]) / lefts[beside[first]]).real
        half = self._roads.widths_at(line[beside[first]][None]).mean()
        sides = np.concatenate([[0], (across + needs)[abreast], (across - needs)[abreast]])
        is_free = (np.abs(sides[:, None] - across[abreast]) > 0.99 * needs[abreast]).all(axis=1)
        furthest = furthest_aside(settings, half)
        sides = sides[is_free & (np.abs(sides - middle) < 1.05 * furthest)]
        if not len(sides):
            return [back], max(float(gaps[abreast].min()), 1e-3)
        # Once it is heading for one side, the other is no longer right.
        costs = np.abs(sides - aside - drift * min(max(gaps[first], 0), self._reach))
        sides = sides[costs < costs.min() + TIE * unit]
        sides += SPARE * unit * np.sign(sides - across[first]) * (sides != 0)
        sides = sides.clip(middle - furthest, middle + furthest)
        share = np.interp(-gaps[first] / unit, np.negative(SWERVE), (0, 1))
        return (back + share * (sides - back)).tolist(), 0.0
