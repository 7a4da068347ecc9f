"""Stacking frames for the policy, and showing the stack to anyone who looks."""

import math
import time

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import UInt8MultiArray

from dqn_driver.policy.stacker import NO_VIEW, FrameStacker, Stack
from dqn_driver.ros import topics
from dqn_driver.ros.messages import image_message, stack_message
from dqn_driver.ros.nodes.base import DriverNode

CHECK_SECONDS = 0.2


class StackPublisher:
    def __init__(self, node: DriverNode) -> None:
        self._stacker, self._message = FrameStacker(node.config), UInt8MultiArray()
        self._stacks = node.create_publisher(
            UInt8MultiArray, node.own(topics.STACK), node.qos.every
        )
        self._pictures = node.create_publisher(Image, topics.FRAMES, node.qos.every)
        self._unshown: tuple[np.ndarray, int] | None = None
        node.every(CHECK_SECONDS, self._show)

    def publish(
        self,
        frame: np.ndarray,
        stamp: int,
        position: int,
        changed: float = math.inf,
        received: float = 0.0,
        view: np.ndarray = NO_VIEW,
    ) -> Stack:
        received = received or time.monotonic()
        frames = self._stacker.push(frame, position).frames
        stack = Stack(frames, position, received, min(changed, received), view)
        self._stacks.publish(stack_message(stack, stamp, self._message))
        self._unshown = stack.frames, stamp
        self._show()
        return stack

    def _show(self) -> None:
        if self._unshown and self._pictures.get_subscription_count():
            (frames, stamp), self._unshown = self._unshown, None
            self._pictures.publish(image_message(np.vstack(list(frames)), stamp, "camera"))
