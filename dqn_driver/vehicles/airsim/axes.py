"""Between each fork's axes and the map's, which are AirSim's x, with y to the left and z up."""

import math

from dqn_driver.task.pose import Pose

Vector = tuple[float, float, float]


def swap_vector(axes: str, x: float, y: float, z: float) -> Vector:
    """From NED to `axes`, or back: each change is its own inverse."""
    return {"ned": (x, y, z), "enu": (y, x, -z), "ros": (x, -y, -z)}[axes]


def swap_yaw(axes: str, yaw: float) -> float:
    # The bridge's ENU option only negates yaw; it does not add the quarter turn of a true heading.
    return yaw if axes == "ned" else -yaw


def yaw_of(x: float, y: float, z: float, w: float) -> float:
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def to_map(axes: str, position: Vector, yaw: float) -> Pose:
    north, east, _ = swap_vector(axes, *position)
    return Pose(north, -east, -swap_yaw(axes, yaw))


def to_ned(pose: Pose) -> Pose:
    return Pose(pose.x, -pose.y, -pose.yaw)
