"""A map of road centre lines, in metres, in a right-handed frame with z up."""

import cmath
import math
from collections import defaultdict
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely

from dqn_driver.core.errors import refuse_if
from dqn_driver.task.pose import Pose

FAR = 2048.0
SHARP_TURN = math.radians(30)
SHARPEST_TURN = math.radians(125)
# These are for full-size roads. On one narrower than this, they shrink with it.
FULL_SIZE_WIDTH = 4.0
PATH_SPACING = 0.5
SHORTEST_START_ROAD = 20.0
LONGEST_START_ROAD = 150.0


def xy(points: np.ndarray) -> np.ndarray:
    """Points as coordinate pairs, from complex numbers."""
    return np.stack([points.real, points.imag], axis=-1)


def metres_along(path: np.ndarray) -> np.ndarray:
    """To each of its points, which are x + iy."""
    return np.abs(np.diff(path, prepend=path[0])).cumsum()


def points_along(line: shapely.LineString, stations: np.ndarray) -> np.ndarray:
    """As x + iy. Shapely would walk the whole line again for each."""
    path = shapely.get_coordinates(line) @ [1, 1j]
    return np.asarray(np.interp(stations, metres_along(path), path))


class RoadMap:
    def __init__(
        self,
        segments: np.ndarray,
        widths: np.ndarray,
        reading: str = "",
        heights: np.ndarray | None = None,
    ) -> None:
        """`segments` is (n, 2 ends, xy); `widths` is (n, 2), right and left of the centre line."""
        refuse_if(shapely.__version__ < "2", "this Shapely is too old: pip install 'shapely>=2'")
        self.segments = segments
        self.widths = widths
        self.heights = heights  # of each segment's ends, if the map has any
        self.reading = reading  # how its file was read, in words
        self.tree = shapely.STRtree(shapely.linestrings(segments))

    @classmethod
    def with_width(cls, segments: np.ndarray, road_width: float) -> "RoadMap":
        return cls(segments, np.full((len(segments), 2), road_width / 2))

    @cached_property
    def length(self) -> float:
        return float(self._stations[-1])

    @cached_property
    def origin(self) -> np.ndarray:
        """For drawing in float32: a point near a map that is far out, as in UTM; else zero."""
        return np.trunc(self.segments[0, 0] / FAR) * FAR

    @cached_property
    def width(self) -> float:
        """Of a typical road."""
        return float(np.median(self.widths.sum(axis=1)))

    @cached_property
    def scale(self) -> float:
        return min(1.0, self.width / FULL_SIZE_WIDTH)

    @cached_property
    def is_route(self) -> bool:
        """Whether each segment starts where the one before it ends."""
        return bool(np.allclose(self.segments[1:, 0], self.segments[:-1, 1], rtol=0, atol=2e-3))

    @cached_property
    def headings(self) -> list[float]:
        return np.angle(np.diff(self.segments @ [1, 1j])[:, 0]).tolist()

    @cached_property
    def _stations(self) -> np.ndarray:
        return np.append(0, shapely.length(self.tree.geometries).cumsum())

    def locate(self, x: float, y: float) -> tuple[int, float, float]:
        """The nearest segment; metres along all segments to there; and metres to the left of it."""
        index = int(self.tree.nearest(shapely.Point(x, y)))
        at = (complex(x, y) - complex(*self.segments[index, 0])) / cmath.rect(
            1, self.headings[index]
        )
        start, end = self._stations[index : index + 2].tolist()
        return index, min(end, start + max(0.0, at.real)), at.imag

    def height(self, x: float, y: float) -> float:
        """Of the nearest centre line."""
        if self.heights is None:
            return 0.0
        index, along, _ = self.locate(x, y)
        return float(np.interp(along, self._stations[index : index + 2], self.heights[index]))

    def pitch(self, pose: Pose, length: float) -> float:
        """Of a car that long, in radians, with its nose up."""
        dx, dy = length / 2 * math.cos(pose.yaw), length / 2 * math.sin(pose.yaw)
        rise = self.height(pose.x + dx, pose.y + dy) - self.height(pose.x - dx, pose.y - dy)
        return math.atan2(rise, length)

    def distance(self, x: float, y: float) -> float:
        """Metres to the nearest centre line."""
        point = shapely.Point(x, y)
        return float(point.distance(self.tree.geometries[self.tree.nearest(point)]))

    def nearest(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The index of each shape's nearest segment, and the distance to it."""
        index = self.tree.nearest(shapes)
        return index, shapely.distance(shapes, self.tree.geometries[index])

    @cached_property
    def roads(self) -> list[shapely.LineString]:
        """The stretches between junctions and sharp corners."""
        # The union takes minutes over a large map's segments, unless they are joined first.
        joined = shapely.line_merge(shapely.multilinestrings(self.tree.geometries))
        noded = shapely.union_all(joined, grid_size=0.001)
        roads = []
        for line in shapely.get_parts(shapely.line_merge(noded)):
            points = shapely.get_coordinates(line)
            headings = np.unwrap(np.arctan2(*np.diff(points, axis=0).T[::-1]))
            corners = np.flatnonzero(np.abs(np.diff(headings)) > SHARP_TURN) + 1
            for first, last in pairwise([0, *corners, len(points) - 1]):
                roads.append(shapely.LineString(points[first : last + 1]))
        return roads

    @cached_property
    def paths(self) -> list[np.ndarray]:
        """Each road as closely spaced points, x + iy."""
        dense = shapely.segmentize(self.roads, PATH_SPACING * self.scale)
        return [shapely.get_coordinates(road) @ [1, 1j] for road in dense]

    @cached_property
    def road_tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.roads)

    def path_under(self, pose: Pose) -> tuple[np.ndarray, int]:
        """The nearest road, the way that `pose` faces, and its nearest point."""
        path = self.paths[self.road_tree.nearest(shapely.Point(pose.x, pose.y))]
        here = min(int(np.abs(path - complex(pose.x, pose.y)).argmin()), len(path) - 2)
        forwards = ((path[here + 1] - path[here]) / np.exp(1j * pose.yaw)).real > 0
        return (path, here) if forwards else (path[::-1], len(path) - here - 2)

    def widths_at(self, points: np.ndarray) -> np.ndarray:
        return self.widths[self.tree.nearest(shapely.points(xy(points)))]

    def onward(self, path: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """The paths that a car can take from the end of `path`, each with its turn in radians."""
        arriving = path[-1] - path[-2]
        turns = [(abs(np.angle((p[1] - p[0]) / arriving)), p) for p in self.leaving[path[-1]]]
        return [(turn, p) for turn, p in turns if turn < SHARPEST_TURN]

    @cached_property
    def leaving(self) -> dict[complex, list[np.ndarray]]:
        """The paths from each end of a road."""
        leaving = defaultdict(list)
        for path in self.paths:
            leaving[path[0]].append(path)
            leaving[path[-1]].append(path[::-1])
        return leaving

    @cached_property
    def _start_roads(self) -> list[tuple[shapely.LineString, float, float]]:
        # A junction's short links make poor starts, and a whole circuit would give too few.
        shortest = min(
            SHORTEST_START_ROAD * self.scale, max(road.length for road in self.roads) / 2
        )
        pieces = []
        for road in self.roads:
            if road.length >= shortest:
                cuts = np.linspace(0, road.length, math.ceil(road.length / LONGEST_START_ROAD) + 1)
                pieces += [(road, start, end) for start, end in pairwise(cuts)]
        return pieces

    def random_start(self, rng: np.random.Generator, span: float, facing: str = "either") -> Pose:
        """A pose in the middle `span` of a random road."""
        road, start, end = self._start_roads[rng.integers(len(self._start_roads))]
        along = start + (end - start) * (0.5 + span * rng.uniform(-0.5, 0.5))
        stations = np.clip(along + np.array([0, -0.5, 0.5]) * self.scale, 0, road.length)
        here, behind, ahead = shapely.get_coordinates(
            shapely.line_interpolate_point(road, stations)
        )
        dx, dy = (ahead - behind) * rng.choice([-1, 1])
        x, y, yaw = float(here[0]), float(here[1]), math.atan2(dy, dx)
        if facing == "forwards" and math.cos(yaw - self.headings[self.locate(x, y)[0]]) < 0:
            yaw = math.atan2(-dy, -dx)
        return Pose(x, y, yaw)
