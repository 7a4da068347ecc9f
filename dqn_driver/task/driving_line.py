"""The centre lines with their corners rounded off: a line that a car can really follow.

The task's reward pays for staying on the centre line right up to a corner, long after the last
chance to make the turn. Learners are guided by this line instead. No reported figure uses it.
"""

import math
from typing import Any

import numpy as np
import shapely

from dqn_driver.task.roads import SHARP_TURN, RoadMap, xy


def driving_line(roads: RoadMap, radius: float) -> RoadMap:
    pieces = []
    for path in roads.paths:
        (start, entries), (end, exits) = (_turns(roads, p, radius) for p in (path[::-1], path))
        pieces += [path[start : len(path) - end], *entries, *exits]
    lines = [
        shapely.LineString(xy(piece)).simplify(0.02 * roads.scale)
        for piece in pieces
        if len(piece) > 1
    ]
    points = [shapely.get_coordinates(line) for line in lines]
    segments = np.concatenate([np.stack([p[:-1], p[1:]], axis=1) for p in points])
    return RoadMap.with_width(segments, 0.0)


def _turns(roads: RoadMap, path: np.ndarray, radius: float) -> tuple[int, list[np.ndarray]]:
    """If the road does not go straight on: how many points to drop, and the curves to add."""
    onward = roads.onward(path)
    if not onward or min(turn for turn, _ in onward) < SHARP_TURN:
        return 0, []
    curves, dropped = [], []
    for turn, after in onward:
        before = path[::-1]
        lead = min(radius * math.tan(turn / 2), *(abs(p[-1] - p[0]) / 2 for p in (before, after)))
        i, j = (int(np.argmax(np.abs(p - p[0]) >= lead)) for p in (before, after))
        # A rational quadratic Bezier curve with this middle weight is a circular arc.
        t = np.linspace(0, 1, 16)[:, None]
        weights = np.hstack([(1 - t) ** 2, 2 * t * (1 - t) * math.cos(turn / 2), t**2])
        curves.append(weights @ [before[i], path[-1], after[j]] / weights.sum(axis=1))
        dropped.append(i)
    return min(dropped), curves


def tight_corners(roads: RoadMap, radius: float, allowed: float) -> list[complex]:
    """Where a car that turns no tighter than `radius` must stray over `allowed` from the centre."""

    def is_beyond(turn: Any, length: Any) -> Any:
        return (radius - length / (turn + 1e-9)) * (1 - np.cos(turn / 2)) > allowed

    corners = []
    for path in roads.paths:
        for way in (path, path[::-1]):
            turns = [turn for turn, _ in roads.onward(way)]
            corners += [complex(way[-1])] if turns and is_beyond(min(turns), 0) else []
        steps = np.diff(path)
        along, headings = np.abs(steps).cumsum(), np.unwrap(np.angle(steps))
        turned = np.abs(np.interp(along + radius, along, headings) - headings)
        bends = is_beyond(turned, radius)
        corners += path[1:][bends & ~np.append(False, bends[:-1])].tolist()
    return list(dict.fromkeys(corners))
