"""A short-lived node for a command-line tool or a launcher."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

from dqn_driver.ros.launching.dds import THIS_HOST_ONLY, room_in_cyclone
from dqn_driver.ros.messages import stamp_of
from dqn_driver.ros.topics import best_effort

TIMED_FRAMES, FIRST_FRAME_SECONDS, TIMING_SECONDS = 10, 2.0, 4.0


class ToolNode(Node):
    def spin_until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.executor.spin_once(0.05)
        return True

    def spin_for(self, seconds: float) -> None:
        self.spin_until(lambda: False, seconds)

    def topics(self, after_seconds: float) -> tuple[set[str], set[str]]:
        self.spin_for(after_seconds)
        found = [name for name, _ in self.get_topic_names_and_types()]
        return set(filter(self.count_publishers, found)), set(filter(self.count_subscribers, found))

    def service_types(self, after_seconds: float) -> dict[str, str]:
        self.spin_for(after_seconds)
        return {name: kinds[0] for name, kinds in self.get_service_names_and_types()}

    def flag(self, node: str, parameter: str) -> bool:
        reply = self.ask(GetParameters, f"{node}/get_parameters", 2.0, names=[parameter])
        return bool(reply and any(value.bool_value for value in reply.values))

    def frame_times(self, topic: str) -> list[tuple[float, float]]:
        times: dict[float, float] = {}
        subscription = self.create_subscription(
            Image,
            topic,
            lambda m: times.setdefault(stamp_of(m) / 1e9, time.monotonic()),
            best_effort(1),
        )
        if self.spin_until(lambda: times, FIRST_FRAME_SECONDS):
            self.spin_until(lambda: len(times) >= TIMED_FRAMES, TIMING_SECONDS)
        self.destroy_subscription(subscription)
        return sorted(times.items())

    def ask(self, kind: Any, service: str, seconds: float, **request: object) -> Any:
        """The response, or None if there is none in time."""
        client = self.create_client(kind, service)
        if not client.wait_for_service(seconds):
            return None
        future = client.call_async(kind.Request(**request))
        return future.result() if self.spin_until(future.done, seconds) else None


@contextmanager
def tool_node(name: str = "", this_host_only: bool = False) -> Iterator[ToolNode]:
    """It has a context of its own, so it can live inside `ros2 launch`."""
    context = rclpy.Context()
    usual = dict(os.environ)
    os.environ.update(room_in_cyclone() | (THIS_HOST_ONLY if this_host_only else {}))
    try:
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = ToolNode(name or f"dqn_tool_{os.getpid()}", context=context)
    finally:
        os.environ.clear()
        os.environ.update(usual)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node
    finally:
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown(context=context)
