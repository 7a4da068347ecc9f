"""The checks of `doctor --move`, which move the car a little, and always brake it again."""

import time
from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.ros.commands import CommandWriter
from dqn_driver.ros.launching.process import StopSignal
from dqn_driver.ros.tool_node import ToolNode
from dqn_driver.task.actions import STOP, Command, Controls
from dqn_driver.training.config import Config, vehicle_of

NUDGE = Command(Controls(0.0, 0.5, 0.0), 0.4)
MOVING = 0.2
TURN_SECONDS = 1.0
FLOW_SIZE = (96, 72)
LEAST_SLIDE = 1.0  # pixels of that size, between the two turns


class Nudges:
    def __init__(self, node: ToolNode, config: Config) -> None:
        self._node, self._stop = node, StopSignal()
        self._write = CommandWriter(vehicle_of(config).command(config))
        self._publisher = node.create_publisher(self._write.type, config.command_topic, 1)

    def motion(self, speed: Callable[[], float]) -> str:
        try:
            if not self._send(STOP, 5, lambda: speed() < MOVING / 2):
                raise UserError(
                    "the car is moving, and does not answer the brake; check API control"
                )
            moved = self._send(NUDGE, 3, lambda: speed() > MOVING)
        finally:
            self._send(STOP, 0.5)
        refuse_if(
            not moved, "the car did not move; check that it is free, and that API control is on"
        )
        return "the car moved under throttle, and is braked again"

    def steering(self, take_pictures: Callable[[], list[np.ndarray]]) -> str:
        """By the picture, since a small car's odometry is often worked out from its commands."""
        slides = []
        try:
            self._node.spin_until(self._publisher.get_subscription_count, 5)
            for steering in (-1.0, 1.0):
                take_pictures()
                self._send(
                    Command(NUDGE.controls._replace(steering=steering), NUDGE.speed), TURN_SECONDS
                )
                self._send(STOP, 0.5)
                slides.append(_slide(take_pictures()))
        finally:
            self._send(STOP, 0.2)
        if abs(rightwards := slides[0] - slides[1]) < LEAST_SLIDE:
            raise UserError(
                "steering does not move the picture; check that the car is free, and describe it "
                "with car:=, or wheelbase:= and steering_limit:="
            )
        refuse_if(
            rightwards < 0,
            "the car turns right when told left; reverse the steering in its driver, or if the "
            "picture is mirrored or upside down, put that right",
        )
        return "left is left, and the car is braked again"

    def _send(
        self, command: Command, seconds: float, done: Callable[[], bool] = lambda: False
    ) -> bool:
        deadline, node = time.monotonic() + seconds, self._node
        while time.monotonic() < deadline and not done():
            refuse_if(self._stop.received and command != STOP, "interrupted")
            self._publisher.publish(self._write(command, node.get_clock().now().nanoseconds))
            node.spin_for(0.05)
        return done()


def _slide(pictures: list[np.ndarray]) -> float:
    """How far the grey pictures have moved to the right, judged where they have detail."""
    small = [cv2.resize(picture, FLOW_SIZE, interpolation=cv2.INTER_AREA) for picture in pictures]
    flow, total = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_MEDIUM), 0.0
    for before, after in pairwise(small):
        detail = cv2.Sobel(before, cv2.CV_32F, 1, 0) ** 2 + 1e-6
        total += float(np.average(flow.calc(before, after, np.empty(0))[..., 0], weights=detail))
    return total
