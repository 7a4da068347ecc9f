"""The roads and the car's path, as markers. They are drawn only while someone subscribes."""

from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker

from dqn_driver.ros import topics
from dqn_driver.ros.messages import stamped
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.referee import Outcome

DRAW_SECONDS = 0.2
PATH_POINTS = 600
MAP_SEGMENTS = 20_000


class MapView:
    def __init__(self, node: DriverNode, segments: np.ndarray) -> None:
        self._roads = segments[:: len(segments) // MAP_SEGMENTS + 1].reshape(-1, 2)
        self._path: deque[tuple[float, float]] = deque(maxlen=PATH_POINTS)
        self._map = node.create_publisher(Marker, topics.MAP, topics.latched())
        self._trail = node.create_publisher(Marker, topics.PATH, 1)
        self._map_sent = False
        node.every(DRAW_SECONDS, self._draw)

    def saw(self, outcome: Outcome) -> None:
        if outcome.step == 0:
            self._path.clear()
        self._path.append((outcome.x, outcome.y))

    def _draw(self) -> None:
        if not self._map_sent and self._map.get_subscription_count():
            self._map_sent = True
            self._map.publish(_marker(Marker.LINE_LIST, self._roads, 0.0, 3.0, (0.5, 0.5, 0.5)))
        if len(self._path) > 1 and self._trail.get_subscription_count():
            self._trail.publish(_marker(Marker.LINE_STRIP, self._path, 2.0, 1.0, (1.0, 0.5, 0.0)))


def _marker(kind: int, points: Any, z: float, width: float, rgb: tuple[float, ...]) -> Marker:
    marker = stamped(Marker(type=kind), 0, "map")
    marker.scale.x, marker.color.a = width, 1.0
    marker.color.r, marker.color.g, marker.color.b = rgb
    marker.points = [Point(x=float(x), y=float(y), z=z) for x, y in points]
    return marker
