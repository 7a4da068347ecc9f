"""A place and a heading on the map."""

from typing import NamedTuple


class Pose(NamedTuple):
    """In metres, with y to the left of x; yaw is anticlockwise from x, in radians."""

    x: float
    y: float
    yaw: float
