"""A node's entry on /diagnostics."""

from collections.abc import Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from dqn_driver.ros import topics

SECONDS = 1.0
# Stops that are no fault.
INTENDED = {"disarmed", "resetting", "starting", "waiting_for_person"}


class Diagnostics:
    def __init__(self, node: Node, figures: Callable[[], Mapping[str, object]]) -> None:
        self.problem = self._detail = self._warning = ""
        self._node, self._figures = node, figures
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)

    def set_problem(self, name: str, detail: str = "") -> None:
        """A change goes out at once."""
        if (name, detail) != (self.problem, self._detail):
            self.problem, self._detail = name, detail
            self.publish()

    def warn(self, text: str) -> None:
        """Of something that lasts, and stops nothing. Empty text withdraws the warning."""
        if text != self._warning:
            self._warning = text
            self.publish()
            if text:
                self._node.get_logger().warning(text)

    def publish(self) -> None:
        status = DiagnosticStatus(
            name=self._node.get_fully_qualified_name(), hardware_id="dqn_driver"
        )
        if self.problem or self._warning:
            is_fault = self.problem and self.problem not in INTENDED
            status.level = DiagnosticStatus.ERROR if is_fault else DiagnosticStatus.WARN
        problem = ": ".join(filter(None, [self.problem, self._detail]))
        status.message = "; ".join(filter(None, [problem, self._warning])) or "ok"
        status.values = [
            KeyValue(key=key, value=f"{value:.3f}" if isinstance(value, float) else str(value))
            for key, value in self._figures().items()
        ]
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
