"""How the three forks differ."""

from typing import NamedTuple


class Fork(NamedTuple):
    image_topic: str
    odom_topic: str
    encoding: str  # the order in which the simulator really writes its bytes
    axes: str
    array_structs: bool
    server_version: int
    lock_degrees: float  # at rest
    speed_unit: float  # of the steering curve, in m/s: km/h in PhysX, and mph in Chaos


FORKS = {
    "airsim": Fork("{}/Scene", "odom_local_ned", "bgr8", "ned", False, 1, 40, 1 / 3.6),
    "colosseum": Fork("{}/Scene", "odom_local_ned", "bgr8", "ned", True, 1, 50, 0.447),
    "cosys": Fork("{}_Scene/image", "odom_local", "rgb8", "ros", False, 4, 50, 0.447),
}
AXES_BY_TOPIC = {"odom_local_ned": "ned", "odom_local_enu": "enu", "odom_local": "ros"}
