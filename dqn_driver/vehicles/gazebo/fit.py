"""Judging whether a world has a road where its map has one."""

from collections.abc import Sequence

import numpy as np
import shapely

from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap
from dqn_driver.vehicles.gazebo.car_model import SURVEY_PIXELS, SURVEY_REACH

STATIONS = 32
# The road's edge is a sharp change of colour, between these many half widths from the centre.
NEAREST, FURTHEST = 0.6, 1.4
CONTRAST = 20  # of 255, in any channel
# A real track has junctions, crossings and obstacles, so some stations may fail.
MOST_FAILURES = STATIONS // 4


def survey_height(roads: RoadMap) -> float:
    """Low enough to pass under bridges, and to see the walls of a corridor."""
    return float(roads.widths.max(axis=1).mean())


def stations(roads: RoadMap) -> list[Pose]:
    """Poses evenly spaced along the centre lines."""
    starts, ends = (roads.segments @ [1, 1j]).T
    lengths = np.abs(ends - starts)
    along = (np.arange(STATIONS) + 0.5) * lengths.sum() / STATIONS
    i = np.searchsorted(lengths.cumsum(), along)
    headings = (ends - starts)[i] / lengths[i]
    points = ends[i] - headings * (lengths.cumsum()[i] - along)
    return [Pose(*row) for row in np.c_[points.real, points.imag, np.angle(headings)].tolist()]


def misfit(
    roads: RoadMap, poses: Sequence[Pose], collisions: Sequence[bool], views: Sequence[bytes]
) -> str:
    """What is wrong, if anything, given the survey camera's view at each pose."""
    if (blocked := sum(collisions)) > MOST_FAILURES:
        return f"the car hits something at {blocked} of {len(poses)} places on the centre line"
    widths = roads.widths[roads.nearest(shapely.points(np.array(poses)[:, :2]))[0]]
    rightwards = np.linspace(-1, 1, SURVEY_PIXELS) * SURVEY_REACH * survey_height(roads)
    unmarked = 0
    for view, (right, left) in zip(views, np.maximum(widths, 1e-6), strict=True):
        colours = np.frombuffer(view, np.uint8).reshape(-1, SURVEY_PIXELS, 3).mean(axis=0)
        across = rightwards / np.where(rightwards > 0, right, left)
        edges = across[1:-1][np.abs(colours[2:] - colours[:-2]).max(axis=1) > CONTRAST]
        unmarked += not all(((e > NEAREST) & (e < FURTHEST)).any() for e in (edges, -edges))
    if unmarked > MOST_FAILURES:
        return f"the road's edges are not to be seen at {unmarked} of {len(poses)} places"
    return ""
