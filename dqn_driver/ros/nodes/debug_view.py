"""The debug image. It is drawn only while someone subscribes."""

from collections import deque
from typing import Any

import numpy as np
from sensor_msgs.msg import Image, JointState

from dqn_driver.policy.stacker import Stack
from dqn_driver.ros import topics
from dqn_driver.ros.messages import image_message, numbers_from, stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.decision import Decision
from dqn_driver.training.reporting.dashboard import draw_dashboard

CHECK_SECONDS = 0.2
FRAMES_KEPT = 4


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
                JointState, self._node.own(topics.DECISION), self._draw, topics.best_effort(1)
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
