"""A world made from the map alone: grass, road, painted lines, a barrier and trees."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from dqn_driver.task.markings import dashes_of, edges_of, surface_of
from dqn_driver.task.roads import RoadMap, xy
from dqn_driver.vehicles.gazebo.sdf import element
from dqn_driver.vehicles.gazebo.world_file import Files

# Distances are in road widths.
LINE, VERGE, BARRIER_HEIGHT, TREE_SPACING, LAYER = 0.035, 0.45, 0.11, 2.5, 0.001
MAX_TREES = 400
_WORLD = """<sdf version="1.9"><world name="map">
  <scene><ambient>0.75 0.75 0.75 1</ambient><background>0.45 0.68 0.95 1</background>
    <grid>false</grid><origin_visual>false</origin_visual><shadows>false</shadows></scene>
  <light name="sun" type="directional"><direction>-0.5 0.3 -0.8</direction>
    <diffuse>0.9 0.88 0.8 1</diffuse><cast_shadows>false</cast_shadows></light>
  <model name="scenery"><static>true</static><link name="scenery">
    <collision name="barrier"><geometry><mesh><uri>barrier.obj</uri></mesh></geometry></collision>
  </link></model></world></sdf>"""
_VISUAL = """<visual name="{name}"><geometry><mesh><uri>{name}.obj</uri></mesh></geometry>
  <material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material></visual>"""


def built_world(roads: RoadMap) -> tuple[Element, Files]:
    width = roads.width
    road = surface_of(roads).simplify(width / 200)
    verge = road.buffer(VERGE * width, quad_segs=4).simplify(width / 50)
    grass = shapely.box(*road.buffer(200 * width, quad_segs=1).bounds)
    trunks, crowns = _trees(verge, width)
    lines = np.concatenate([edges_of(road.buffer(-LINE * width / 2)), dashes_of(roads)])
    parts = {
        "grass": (_flat(grass, -LAYER * width), (0.2, 0.42, 0.13)),
        "road": (_flat(road.segmentize(width), 0), (0.16, 0.16, 0.18)),
        "paint": (_stripes(lines, LINE * width, LAYER * width), (0.95, 0.95, 0.92)),
        "barrier": (_fence(edges_of(verge), BARRIER_HEIGHT * width), (0.8, 0.74, 0.62)),
        "trunks": (trunks, (0.3, 0.2, 0.1)),
        "crowns": (crowns, (0.08, 0.3, 0.12)),
    }
    sdf = element(_WORLD)
    visuals = [visual_of(name, colour) for name, (_, colour) in parts.items()]
    sdf.findall(".//link")[0].extend(visuals)
    return sdf, {f"{name}.obj": mesh_of(triangles) for name, (triangles, _) in parts.items()}


def _flat(area: shapely.Geometry, height: float) -> np.ndarray:
    """Triangles, as (n, 3 corners, xyz), that face upwards."""
    triangles = shapely.get_coordinates(shapely.delaunay_triangles(area)).reshape(-1, 4, 2)[:, :3]
    triangles = triangles[shapely.contains_xy(area, *triangles.mean(axis=1).T)]
    clockwise = np.linalg.det(np.diff(triangles, axis=1)) < 0
    triangles[clockwise] = triangles[clockwise, ::-1]
    return np.insert(triangles, 2, height, axis=2)


def _stripes(lines: np.ndarray, width: float, height: float) -> np.ndarray:
    ends = lines @ [1, 1j]
    left = 0.5j * width * np.exp(1j * np.angle(np.diff(ends)))
    corners = np.insert(xy(np.hstack([ends - left, ends + left])), 2, height, axis=2)
    return corners[:, [0, 1, 3, 0, 3, 2]].reshape(-1, 3, 3)


def _fence(lines: np.ndarray, height: float) -> np.ndarray:
    """It faces both ways."""
    corners = np.hstack([np.insert(lines, 2, z, axis=2) for z in (0, height)])
    return corners[:, [0, 1, 3, 0, 3, 2, 3, 1, 0, 2, 3, 0]].reshape(-1, 3, 3)


def _trees(verge: shapely.Geometry, width: float) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    line = verge.buffer(0.6 * width, quad_segs=2).boundary
    count = min(MAX_TREES, int(line.length / (TREE_SPACING * width)))
    stations = (np.arange(count) + rng.uniform(0, 0.7, count)) * line.length / count
    at = shapely.get_coordinates(shapely.line_interpolate_point(line, stations))
    at, sizes = np.insert(at, 2, 0, axis=1), width * rng.uniform(0.7, 1.2, count)

    def cones(radius: float, base: float, top: float) -> np.ndarray:
        rim = [(radius * np.cos(a), radius * np.sin(a), base) for a in np.arange(7) * np.pi / 3]
        cone = np.array([(rim[i], rim[i + 1], (0, 0, top)) for i in range(6)])
        return (at[:, None, None] + sizes[:, None, None, None] * cone).reshape(-1, 3, 3)

    return cones(0.04, 0, 0.7), cones(0.27, 0.18, 1)


def visual_of(name: str, colour: Iterable[float]) -> Element:
    return element(_VISUAL, name=name, colour=colour)


def mesh_of(triangles: np.ndarray) -> str:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    face = "v %.5f %.5f %.5f\n" * 3 + "vn %.3f %.3f %.3f\nf -3//-1 -2//-1 -1//-1\n"
    rows = np.hstack([triangles.reshape(-1, 9), normals])
    return "o mesh\n" + (face * len(rows)) % tuple(rows.ravel())
