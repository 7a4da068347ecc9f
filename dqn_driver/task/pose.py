"""A place and a heading on the map."""

import math
from typing import NamedTuple

JUMP_METRES = 3.0


class Pose(NamedTuple):
    """In metres, with y to the left of x; yaw is anticlockwise from x, in radians."""

    x: float
    y: float
    yaw: float


def was_moved(before: Pose, after: Pose, reach: float) -> bool:
    """Whether the car is further on than it could have driven, and so has been reset."""
    return math.dist(before[:2], after[:2]) > reach + JUMP_METRES
