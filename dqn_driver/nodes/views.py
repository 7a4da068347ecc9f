"""Topics for people to watch. None is drawn unless someone subscribes."""

from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from sensor_msgs.msg import Image, JointState
from visualization_msgs.msg import Marker

from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import image_message, numbers_from, stamp_of, stamped
from dqn_driver.perception.stacker import Stack
from dqn_driver.policy.actor import Decision
from dqn_driver.reporting.dashboard import draw_dashboard
from dqn_driver.task.referee import Outcome

CHECK_SECONDS = 0.2
FRAMES_KEPT = 4
PATH_POINTS = 600
MAP_SEGMENTS = 20_000


class DebugView:
    def __init__(self, node: DriverNode) -> None:
        self._node = node
        self._publisher = node.create_publisher(Image, topics.DEBUG_IMAGE, 1)
        self._subscription: Any = None
        self._recent: deque[tuple[int, np.ndarray, str, Stack]] = deque(maxlen=FRAMES_KEPT)
        node.every(CHECK_SECONDS, self._follow_watchers)

    def saw(self, stamp: int, image: np.ndarray, order: str, stack: Stack) -> None:
        if self._subscription:
            self._recent.append((stamp, image, order, stack))

    def _follow_watchers(self) -> None:
        watched = self._publisher.get_subscription_count() > 0
        if watched and not self._subscription:
            self._subscription = self._node.create_subscription(
                JointState, topics.DECISION, self._draw, topics.best_effort(1)
            )
        elif self._subscription and not watched:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
            self._recent.clear()

    def _draw(self, message: JointState) -> None:
        for stamp, *seen in self._recent:
            if stamp == stamp_of(message):
                picture = draw_dashboard(self._node.config, *seen, numbers_from(message, Decision))  # type: ignore[arg-type,call-arg]
                self._publisher.publish(image_message(picture, stamp, "camera"))


class MapView:
    """The roads, and the car's path in this episode."""

    def __init__(self, node: DriverNode, segments: np.ndarray) -> None:
        self._roads = segments[:: len(segments) // MAP_SEGMENTS + 1].reshape(-1, 2)
        self._path: deque[tuple[float, float]] = deque(maxlen=PATH_POINTS)
        self._map = node.create_publisher(Marker, topics.MAP, topics.latched())
        self._trail = node.create_publisher(Marker, topics.PATH, 1)
        self._map_sent = False
        node.every(CHECK_SECONDS, self._draw)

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
