"""From many uncertain looks at the road, to the few things that stand on it."""

import numpy as np
import shapely

from dqn_driver.task.roads import RoadMap, xy
from dqn_driver.task.settings import DrivingSettings
from dqn_driver.task.things import SIZES, THING, Kind

# Metres, at the sedan's scale. Looks are this far apart, across the road.
SPACING = 0.5
# Looks that are this near each other, along the road and across it, are at one place.
ONE_PLACE = (1.2, 0.3)
# A thing needs this many places where a hit is this likely, all this near the first.
FEWEST, LIKELY, ONE_THING = 10, 0.6, (4.0, 4.5)
# It hides the road behind it, so sightings there are not another thing.
SHADOW = (7.0, 1.6)


def things_from(
    settings: DrivingSettings,
    roads: RoadMap,
    places: np.ndarray,
    gazes: np.ndarray,
    chances: np.ndarray,
) -> np.ndarray:
    """`chances` are that a car whose nose is at one of `places` has hit something."""
    unit = settings.scale
    suspects = np.flatnonzero(chances > LIKELY)
    suspects = suspects[_consensus(places / unit, gazes, chances, suspects) > LIKELY]
    segments, off_centre = roads.nearest(shapely.points(xy(places[suspects])))
    ways = np.exp(1j * np.take(roads.headings, segments))
    ways[(ways / gazes[suspects]).real < 0] *= -1
    on_road = off_centre < settings.off_road_distance
    things = _gathered(places[suspects][on_road] / unit, ways[on_road], settings.car_width / unit)
    things["at"] *= unit
    things["size"] *= unit
    return things


def _consensus(
    places: np.ndarray, gazes: np.ndarray, chances: np.ndarray, suspects: np.ndarray
) -> np.ndarray:
    """The mean of all looks at each suspect's place, and of one more that saw nothing."""
    tree = shapely.STRtree(shapely.points(xy(places)))
    which, looks = tree.query(tree.geometries[suspects], "dwithin", ONE_PLACE[0])
    aside = ((places[looks] - places[suspects[which]]) / gazes[suspects[which]]).imag
    which, looks = which[np.abs(aside) < ONE_PLACE[1]], looks[np.abs(aside) < ONE_PLACE[1]]
    total = np.bincount(which, chances[looks], len(suspects))
    return total / (np.bincount(which, minlength=len(suspects)) + 1)


def _gathered(places: np.ndarray, ways: np.ndarray, car_width: float) -> np.ndarray:
    """No camera sees how long a thing is, so each is taken to be as long as a car."""
    (length, widest, height), things = SIZES[Kind.CAR], []
    while len(places):
        relative = (places - places[0]) / ways[0]
        body = relative[
            (np.abs(relative.real) < ONE_THING[0]) & (np.abs(relative.imag) < ONE_THING[1])
        ]
        is_used = relative == 0
        if len(body) >= FEWEST:
            right, left = np.quantile(body.imag, (0.05, 0.95))
            middle = complex(np.quantile(body.real, 0.1) + length, (left + right) / 2)
            width = np.clip((left - right + SPACING - car_width) / 2, SIZES[Kind.CONE][1], widest)
            at = places[0] + ways[0] * middle
            things.append((Kind.BOX, at, ways[0], (length, width, height), 0))
            is_behind = np.abs(relative.real - length) < SHADOW[0]
            is_used |= is_behind & (np.abs(relative.imag - middle.imag) < width + SHADOW[1])
        places, ways = places[~is_used], ways[~is_used]
    return np.array(things, THING)
