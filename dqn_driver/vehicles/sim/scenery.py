"""Where the houses, trees, parked cars and walls stand beside the roads."""

import math

import numpy as np
import shapely

from dqn_driver.core.errors import UserError
from dqn_driver.task.markings import edges_of, surface_of
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap, points_along, xy
from dqn_driver.task.things import SIZES, THING, Kind, footprints

MAX_ROAD_KILOMETRES = 500
CAR_HALF_WIDTH = SIZES[Kind.CAR][1]
NO_PARKING_NEAR_JUNCTIONS = 13.0
NARROWEST_HALF_ROAD_WITH_PARKING = 3.6
WALL_PIECE, WALL_HALF_WIDTH, WALL_HEIGHT = 10.0, 0.15, 1.6


# Metres between candidates, the share that is built, metres beyond the kerb, and the size.
_PLANS = {
    Kind.HOUSE: (21.0, 0.85, 12.0, (6.0, 4.0, 4.0)),
    Kind.TREE: (14.0, 0.5, 1.3, (0.25, 0.25, 6.0)),
    Kind.CAR: (12.0, 0.25, -0.65, SIZES[Kind.CAR]),
}


class Scenery:
    def __init__(self, roads: RoadMap, track: str = "street", parking: bool = True) -> None:
        if roads.length > MAX_ROAD_KILOMETRES * 1000:
            raise UserError(
                f"the map has {roads.length / 1000:.0f} km of road; "
                f"the built-in simulator builds at most {MAX_ROAD_KILOMETRES} km"
            )
        rng = np.random.default_rng(0)
        # Beside a track indoors, the houses pass for furniture.
        kinds = (
            [Kind.HOUSE, Kind.TREE, *[Kind.CAR] * parking] if track == "street" else [Kind.HOUSE]
        )
        things = [_place(kind, roads, rng) for kind in kinds]
        self.things = np.concatenate(things + ([_walls(roads)] if track == "walls" else []))
        self.track = track
        self._tree = shapely.STRtree(shapely.polygons(xy(footprints(self.things))))

    def within(self, west: float, south: float, east: float, north: float) -> np.ndarray:
        return self.things[np.sort(self._tree.query(shapely.box(west, south, east, north)))]

    def hits(self, pose: Pose, half_length: float) -> bool:
        """Whether a car at `pose`, taken as a capsule, touches anything."""
        reach = half_length - CAR_HALF_WIDTH
        dx, dy = reach * math.cos(pose.yaw), reach * math.sin(pose.yaw)
        axis = shapely.linestrings([(pose.x - dx, pose.y - dy), (pose.x + dx, pose.y + dy)])
        return len(self._tree.query(axis, "dwithin", CAR_HALF_WIDTH)) > 0


def _walls(roads: RoadMap) -> np.ndarray:
    outline = surface_of(roads).buffer(WALL_HALF_WIDTH).simplify(0.1).segmentize(WALL_PIECE)
    start, end = (edges_of(outline) @ [1, 1j]).T
    walls = np.zeros(len(start), THING)
    walls["kind"], walls["at"] = Kind.WALL, (start + end) / 2
    walls["along"], walls["size"] = (
        np.exp(1j * np.angle(end - start)),
        (0, WALL_HALF_WIDTH, WALL_HEIGHT),
    )
    walls["size"][:, 0] = np.abs(end - start) / 2 + WALL_HALF_WIDTH / 2
    return walls


def _kerbside(
    roads: RoadMap, spacing: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points on the centre lines, and directions: one set for each side of the road."""
    counts = (shapely.length(roads.roads) // spacing).astype(int)
    slips = rng.uniform(-0.15, 0.15, (2, counts.sum())) * spacing
    pairs = []
    for road, slip in zip(roads.roads, np.hsplit(slips, counts.cumsum()[:-1]), strict=True):
        even = (np.arange(count := slip.shape[1]) + 0.5) / max(count, 1) * road.length
        pairs.append(points_along(road, np.add.outer([0.0, 0.5], even + slip)))
    here, ahead = np.concatenate(pairs, axis=2)
    return here.ravel(), (np.exp(1j * np.angle(ahead - here)) * [[1], [-1]]).ravel()


def _place(kind: Kind, roads: RoadMap, rng: np.random.Generator) -> np.ndarray:
    spacing, share, beyond_kerb, size = _PLANS[kind]
    centre, along = _kerbside(roads, spacing, rng)
    things = np.zeros(len(centre), THING)
    half_width = roads.widths[roads.nearest(shapely.points(xy(centre)))[0]].max(axis=1)
    offset = half_width + beyond_kerb
    things["kind"], things["along"], things["at"] = kind, along, centre + 1j * along * offset
    things["size"] = size * rng.uniform(0.8 if kind != Kind.CAR else 0.97, 1, (len(things), 3))
    things["paint"] = rng.integers(1 << 16, size=len(things))
    clearance = roads.nearest(shapely.polygons(xy(footprints(things))))[1]
    kept = (rng.random(len(things)) < share) & (clearance > offset - size[1] - 0.5)
    if kind == Kind.CAR:
        kept &= half_width >= NARROWEST_HALF_ROAD_WITH_PARKING
        for side in (1j, -1j):
            ends = along[:, None] * (
                side * offset[:, None] + [-1, 1] * np.array(NO_PARKING_NEAR_JUNCTIONS)
            )
            kept &= roads.nearest(shapely.linestrings(xy(centre[:, None] + ends)))[1] > offset - 1
    return things[kept]
