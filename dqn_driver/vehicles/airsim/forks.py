"""How the three forks differ."""

from typing import NamedTuple


class Fork(NamedTuple):
    image_topic: str
    odom_topic: str
    encoding: str  # the order in which the simulator really writes its bytes
    axes: str
    array_structs: bool
    server_version: int


FORKS = {
    "airsim": Fork("{}/Scene", "odom_local_ned", "bgr8", "ned", False, 1),
    "colosseum": Fork("{}/Scene", "odom_local_ned", "bgr8", "ned", True, 1),
    "cosys": Fork("{}_Scene/image", "odom_local", "rgb8", "ros", False, 4),
}
AXES_BY_TOPIC = {"odom_local_ned": "ned", "odom_local_enu": "enu", "odom_local": "ros"}
