"""A node's entry on /diagnostics."""

from collections.abc import Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from dqn_driver.ros import topics

SECONDS = 1.0
# Stops that someone asked for, which are no fault.
INTENDED = {"disarmed", "resetting"}


class Diagnostics:
    def __init__(self, node: Node, figures: Callable[[], Mapping[str, object]]) -> None:
        self.problem = self._detail = ""
        self._node, self._figures = node, figures
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)

    def set_problem(self, name: str, detail: str = "") -> None:
        """A change goes out at once."""
        if (name, detail) != (self.problem, self._detail):
            self.problem, self._detail = name, detail
            self.publish()

    def publish(self) -> None:
        status = DiagnosticStatus(
            name=self._node.get_fully_qualified_name(), hardware_id="dqn_driver"
        )
        if self.problem:
            status.level = (
                DiagnosticStatus.WARN if self.problem in INTENDED else DiagnosticStatus.ERROR
            )
        status.message = ": ".join(filter(None, [self.problem, self._detail])) or "ok"
        status.values = [
            KeyValue(key=key, value=f"{value:.3f}" if isinstance(value, float) else str(value))
            for key, value in self._figures().items()
        ]
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
