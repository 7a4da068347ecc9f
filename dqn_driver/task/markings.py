"""The outline of a map's roads and their painted lines, for any simulator to draw."""

import numpy as np
import shapely

from dqn_driver.task.roads import RoadMap, points_along, xy

DASH = 0.4  # road widths


def surface_of(roads: RoadMap) -> shapely.Geometry:
    """Each segment is a strip with round ends, which fill the bends and the junctions."""
    along = np.diff(roads.segments @ [1, 1j])
    right, left = roads.widths.T[..., None]
    middles = roads.segments @ [1, 1j] + 1j * np.exp(1j * np.angle(along)) * (left - right) / 2
    lines = shapely.linestrings(xy(middles))
    return shapely.union_all(shapely.buffer(lines, roads.widths.mean(axis=1), quad_segs=6))


def edges_of(area: shapely.Geometry) -> np.ndarray:
    rings = [np.array(ring.coords) for ring in shapely.get_parts(area.boundary)]
    return np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])


def dashes_of(roads: RoadMap, dash: float = DASH) -> np.ndarray:
    """They stop short of junctions."""
    dashes, width = [], roads.width
    for road in roads.roads:
        starts = np.arange(0.6 * width, road.length - (0.6 + dash) * width, 2.5 * dash * width)
        dashes.append(xy(points_along(road, np.add.outer(starts, [0, dash * width]))))
    return np.concatenate(dashes)
