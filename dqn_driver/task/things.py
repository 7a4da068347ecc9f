"""Upright things on the ground, each with a rectangular footprint."""

from enum import IntEnum

import numpy as np


class Kind(IntEnum):
    HOUSE = 0
    TREE = 1
    CAR = 2
    WALL = 3
    CONE = 4
    BOX = 5


# Positions and directions on the ground are complex numbers. `size` is half the length, half the
# width, and the height.
THING = np.dtype(
    [("kind", "i1"), ("at", "c16"), ("along", "c16"), ("size", "f8", 3), ("paint", "i4")]
)
NO_THINGS = np.zeros(0, THING)
# Of what may stand in the road, at the sedan's scale.
SIZES = {Kind.CAR: (2.2, 0.9, 1.45), Kind.CONE: (0.3, 0.3, 0.9), Kind.BOX: (0.5, 0.5, 0.9)}


def footprints(things: np.ndarray) -> np.ndarray:
    """The four corners of each thing."""
    corners = things["size"][:, :1] * [1, 1, -1, -1] + things["size"][:, 1:2] * [1j, -1j, -1j, 1j]
    return things["at"][:, None] + things["along"][:, None] * corners


def gaps_to(things: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From each point to each thing's footprint."""
    relative = (points[:, None] - things["at"]) / things["along"]
    lengthways = (np.abs(relative.real) - things["size"][:, 0]).clip(0)
    return np.hypot(lengthways, (np.abs(relative.imag) - things["size"][:, 1]).clip(0))
