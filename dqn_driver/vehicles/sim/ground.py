"""The ground seen from above, painted lazily in tiles of materials and shade."""

import math
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
import shapely

from dqn_driver.task.markings import DASH, dashes_of
from dqn_driver.task.roads import RoadMap, xy
from dqn_driver.task.things import Kind, footprints
from dqn_driver.vehicles.sim.scenery import Scenery

PIXELS_PER_METRE = 8
TILE_METRES = 280.0
MARGIN_METRES = 60.0
TILES_KEPT = 6
SUBPIXEL_BITS = 4
SHADOW_PER_METRE_OF_HEIGHT = 0.6 + 0.45j
# Channels: asphalt, concrete, grass, shade. On a track: floor, tape, the floor outside, dashes.
ASPHALT, KERB, PAVEMENT, GRASS = (230, 0, 0, 0), (0, 240, 0, 0), (30, 180, 0, 0), (0, 0, 230, 0)
# From the outside in, by metres beyond the edge of the road.
BANDS = {
    "street": ((3.4, PAVEMENT), (1.9, GRASS), (0.3, KERB), (0.0, ASPHALT)),
    "tape": ((0.1, KERB), (-0.35, ASPHALT)),
    "walls": ((0.0, ASPHALT),),
}
# With variety, a street may instead have no kerb, a bare kerb, wide pavements, or edge lines.
OTHER_BANDS = {
    "street": (
        ((3.4, GRASS), (1.9, GRASS), (0.3, GRASS), (0.0, ASPHALT)),
        ((3.4, GRASS), (1.9, GRASS), (0.3, KERB), (0.0, ASPHALT)),
        ((3.4, PAVEMENT), (1.9, PAVEMENT), (0.3, KERB), (0.0, ASPHALT)),
        ((3.4, GRASS), (0.6, ASPHALT), (0.0, KERB), (-0.2, ASPHALT)),
    ),
    "tape": tuple(((half, KERB), (-half, ASPHALT)) for half in (0.15, 0.35, 0.5)),
    "walls": (BANDS["walls"],),
}
# A track's dashes may instead be this long, in road widths.
SHORT_DASHES = (0.07, 0.14)
# Lines like a finish line cross it at this share of its usual dashes, and are up to this deep.
CROSSED, DEEPEST_CROSSING = 0.2, 1.0
# One kind of street fills each square of this side.
DISTRICT_METRES = 70.0
DASH_HALF_WIDTH = 0.15
NARROWEST_ROAD_WITH_LINES = 7.0


class Tile(NamedTuple):
    texture: np.ndarray
    to_world: np.ndarray


class Ground:
    def __init__(self, roads: RoadMap, scenery: Scenery, has_lanes: bool, variety: float) -> None:
        self._roads, self._has_lanes, self._variety = roads, has_lanes, variety
        self._scenery = scenery
        self._origin = roads.segments.min(axis=(0, 1)) - 10
        self._tile = lru_cache(TILES_KEPT)(self._paint)

    def tile_at(self, x: float, y: float) -> Tile:
        west, south = self._origin
        return self._tile(
            math.floor((x - west) / TILE_METRES), math.floor((y - south) / TILE_METRES)
        )

    def _paint(self, column: int, row: int) -> Tile:
        corner = self._origin + np.array([column, row]) * TILE_METRES - MARGIN_METRES
        metres = TILE_METRES + 2 * MARGIN_METRES
        bounds = (corner[0], corner[1], corner[0] + metres, corner[1] + metres)
        side = round(metres * PIXELS_PER_METRE)
        texture = np.zeros((side, side, 4), np.uint8)
        cv2.rectangle(texture, (0, 0), (side, side), GRASS, cv2.FILLED)
        painter = _Painter(texture, complex(*corner))
        self._paint_roads(painter, self._roads.tree.query(shapely.box(*bounds)))
        shade = _Painter(np.zeros((side, side), np.uint8), complex(*corner))
        if self._scenery.track == "tape":
            _paint_dashes(shade, self._track_lines, (255,))
            for corners in self._crossings:
                painter.polygon(corners, KERB)
        else:
            _paint_dashes(painter, self._street_lines, KERB)
            _paint_shadows(shade, self._scenery.within(*bounds))
        texture[..., 3] = shade.canvas
        _roughen(texture)
        step = 1 / PIXELS_PER_METRE
        return Tile(texture, np.array([[step, 0, corner[0]], [0, step, corner[1]], [0, 0, 1]]))

    @cached_property
    def _track_lines(self) -> np.ndarray:
        lengths, lines = (DASH, *SHORT_DASHES), []
        for kind, length in enumerate(lengths if self._variety else lengths[:1]):
            dashes = dashes_of(self._roads, length) @ [1, 1j]
            draws = _districts(dashes[:, 0], 1) * self._variety * len(lengths)
            lines.append(dashes[draws.astype(int) == kind])
        return np.concatenate(lines)

    @cached_property
    def _crossings(self) -> np.ndarray:
        rng, dashes = np.random.default_rng(0), dashes_of(self._roads) @ [1, 1j]
        start, end = dashes[rng.random(len(dashes)) < CROSSED * self._variety].T
        half_width = self._roads.widths_at(start).mean(axis=1)
        depth = rng.uniform(0.25, 1, len(start)) * DEEPEST_CROSSING
        corners = np.outer(depth, [0, 0, 1, 1]) + np.outer(half_width, [1j, -1j, 1j, -1j])
        return start[:, None] + corners * np.exp(1j * np.angle(end - start))[:, None]

    @cached_property
    def _street_lines(self) -> np.ndarray:
        if not (self._has_lanes or self._variety):
            return np.zeros((0, 2), complex)
        dashes = dashes_of(self._roads) @ [1, 1j]
        starts = dashes[:, 0]
        is_wide = self._roads.widths_at(starts).sum(axis=1) >= NARROWEST_ROAD_WITH_LINES
        is_usual = _districts(starts, 1) >= self._variety / 2
        return dashes[is_wide & (is_usual == self._has_lanes)]

    def _bands(self, middles: np.ndarray) -> list[Any]:
        usual, others = BANDS[self._scenery.track], OTHER_BANDS[self._scenery.track]
        share = 0.6 * self._variety
        return [
            others[int(draw / share * len(others))] if draw < share else usual
            for draw in _districts(middles, 0)
        ]

    def _paint_roads(self, painter: "_Painter", indices: np.ndarray) -> None:
        ends = self._roads.segments[indices] @ [1, 1j]
        right, left = self._roads.widths[indices].T
        leftwards = 1j * np.exp(1j * np.angle(ends[:, 1] - ends[:, 0]))
        ends = ends + (leftwards * (left - right) / 2)[:, None]
        for layer in zip(*self._bands(ends.mean(axis=1)), strict=True):
            roads = zip(ends, leftwards, (left + right) / 2, layer, strict=True)
            for (start, end), normal, half, (beyond, material) in roads:
                reach = normal * (half + beyond)
                strip = np.array([start + reach, end + reach, end - reach, start - reach])
                painter.polygon(strip, material)
                painter.disc(start, half + beyond, material)
                painter.disc(end, half + beyond, material)


class _Painter:
    def __init__(self, canvas: np.ndarray, corner: complex) -> None:
        self.canvas = canvas
        self._corner = corner
        self._scale = PIXELS_PER_METRE << SUBPIXEL_BITS

    def polygon(self, points: np.ndarray, colour: tuple[int, ...]) -> None:
        hull = cv2.convexHull(xy((points - self._corner) * self._scale).round().astype(np.int32))
        cv2.fillConvexPoly(self.canvas, hull, colour, cv2.LINE_8, SUBPIXEL_BITS)

    def disc(self, centre: complex, radius: float, colour: tuple[int, ...]) -> None:
        at = (centre - self._corner) * self._scale
        pixel, size = (round(at.real), round(at.imag)), round(radius * self._scale)
        cv2.circle(self.canvas, pixel, size, colour, cv2.FILLED, cv2.LINE_8, SUBPIXEL_BITS)


def _districts(points: np.ndarray, stream: int) -> np.ndarray:
    """A draw from 0 to 1 for each point, which is the same all over its district."""
    column, row = (xy(points) // DISTRICT_METRES).astype(int).T % 64
    return np.random.default_rng(stream).random((64, 64))[column, row]


def _paint_dashes(painter: _Painter, dashes: np.ndarray, colour: tuple[int, ...]) -> None:
    for ends in dashes:
        side = 1j * DASH_HALF_WIDTH * np.exp(1j * np.angle(ends[1] - ends[0]))
        painter.polygon(np.concatenate([ends + side, ends - side]), colour)


def _paint_shadows(painter: _Painter, things: np.ndarray) -> None:
    for thing, corners in zip(things, footprints(things), strict=True):
        cast = thing["size"][2] * SHADOW_PER_METRE_OF_HEIGHT
        painter.polygon(np.concatenate([corners, corners + cast]), (255,))
        if thing["kind"] == Kind.TREE:
            for dx, dy, size in np.random.default_rng(thing["paint"]).uniform(-1, 1, (7, 3)):
                painter.disc(thing["at"] + cast + 2 * complex(dx, dy), 1.4 + 0.5 * size, (255,))


def _roughen(texture: np.ndarray) -> None:
    """Multiplies in grain and blotches, so that motion shows on a bare road."""
    rng = np.random.default_rng(0)
    patch = 400
    blotches = cv2.resize(
        rng.normal(0, 0.03, (25, 25)), (patch, patch), interpolation=cv2.INTER_CUBIC
    )
    gain = (1.05 + blotches + rng.normal(0, 0.03, (patch, patch))) * 128
    strip = np.tile(gain.astype(np.uint8)[..., None], (1, len(texture) // patch, 4))
    for top in range(0, len(texture), patch):
        rows = texture[top : top + patch]
        cv2.multiply(rows, strip, rows, 1 / 128)
