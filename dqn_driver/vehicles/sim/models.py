"""The flat faces that houses, trees, cars, cones and boxes are built from."""

from typing import NamedTuple

import numpy as np

from dqn_driver.task.things import Kind
from dqn_driver.vehicles.sim.looks import (
    BARK,
    CARDBOARD,
    GLASS,
    LEAVES,
    ORANGE,
    PAINTS,
    ROOF,
    TYRE,
    WHITE,
)

OWN_PAINT = -1
FAR = 70.0
SUN = np.array([-0.46, -0.33, 0.82])

_Face = tuple[list[tuple[float, float, float]], int, float]


class Faces(NamedTuple):
    """Corners run anticlockwise seen from outside; edges 0-1 and 2-3 are level."""

    corners: np.ndarray
    normals: np.ndarray
    materials: np.ndarray
    brightness: np.ndarray
    owners: np.ndarray  # where the thing stands: all its faces sort together, in model order
    ranges: np.ndarray  # metres beyond which the face is not drawn


def _walls(
    base: tuple[float, float, float], top: tuple[float, float, float], material: int, reach: float
) -> list[_Face]:
    """Four sides between two level rectangles, each (half length, half width, height)."""
    signs = [(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    low, high = ([(sx * x, sy * y, z) for sx, sy in signs] for x, y, z in (base, top))
    return [([low[i], low[i + 1], high[i + 1], high[i]], material, reach) for i in range(4)]


def _lid(x: float, y: float, z: float, material: int = OWN_PAINT) -> _Face:
    return [(x, -y, z), (x, y, z), (-x, y, z), (-x, -y, z)], material, 35.0


def _panel(left: float, right: float, low: float, high: float, material: int) -> _Face:
    """A door or window on the side that faces the road."""
    return [(left, -1, low), (right, -1, low), (right, -1, high), (left, -1, high)], material, 40.0


# In units of the thing's size. Later faces are drawn over earlier ones.
_MODELS: dict[Kind, list[_Face]] = {
    Kind.HOUSE: [
        *_walls((1, 1, 0), (1, 1, 1), OWN_PAINT, FAR),
        _panel(-0.1, 0.1, 0, 0.6, BARK),
        _panel(-0.75, -0.35, 0.35, 0.7, GLASS),
        _panel(0.35, 0.75, 0.35, 0.7, GLASS),
        *_walls((1.08, 1.1, 1), (0.8, 0.01, 1.6), ROOF, FAR),
    ],
    Kind.TREE: [
        *_walls((1, 1, 0), (1, 1, 0.5), BARK, 55),
        *_walls((3, 3, 0.42), (9, 9, 0.68), LEAVES, 55),
        *_walls((9, 9, 0.68), (3, 3, 1.1), LEAVES, 55),
    ],
    Kind.CAR: [
        *_walls((0.78, 0.95, 0), (0.78, 0.95, 0.2), TYRE, 40),
        *_walls((1, 1, 0.2), (1, 1, 0.6), OWN_PAINT, FAR),
        _lid(1, 1, 0.6),
        *_walls((0.62, 0.95, 0.6), (0.4, 0.8, 0.97), GLASS, FAR),
        *_walls((0.4, 0.8, 0.95), (0.36, 0.76, 1.03), OWN_PAINT, 35),
    ],
    Kind.WALL: _walls((1, 1, 0), (1, 1, 1), ROOF, FAR)[1::2],
    Kind.CONE: [
        *_walls((1, 1, 0), (0.6, 0.6, 0.45), ORANGE, FAR),
        *_walls((0.6, 0.6, 0.45), (0.42, 0.42, 0.65), WHITE, FAR),
        *_walls((0.42, 0.42, 0.65), (0.1, 0.1, 1), ORANGE, FAR),
    ],
    Kind.BOX: [*_walls((1, 1, 0), (1, 1, 1), CARDBOARD, FAR), _lid(1, 1, 1, CARDBOARD)],
}


def build_faces(things: np.ndarray) -> Faces:
    kinds = np.unique(things["kind"]).tolist() or [Kind.HOUSE]
    return joined([_instances(things[things["kind"] == kind], _MODELS[kind]) for kind in kinds])


def joined(parts: list[Faces]) -> Faces:
    return Faces(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _instances(things: np.ndarray, model: list[_Face]) -> Faces:
    shape, materials, ranges = (np.array(column) for column in zip(*model, strict=True))
    scaled = shape * things["size"][:, None, None]
    flat = things["at"][:, None, None] + things["along"][:, None, None] * (
        scaled[..., :2] @ [1, 1j]
    )
    corners = np.stack([flat.real, flat.imag, scaled[..., 2]], axis=-1).reshape(-1, 4, 3)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    painted = np.where(materials == OWN_PAINT, things["paint"][:, None] % PAINTS, materials)
    owners, ranges = np.repeat(things["at"], len(model)), np.tile(ranges, len(things))
    return Faces(corners, normals, painted.ravel(), 0.8 + 0.3 * normals @ SUN, owners, ranges)
