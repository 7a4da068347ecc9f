"""A person's gamepad or commands, of whichever type their topic turns out to carry."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Joy

from dqn_driver.core.errors import UserError
from dqn_driver.ros import topics
from dqn_driver.ros.commands import interface
from dqn_driver.task.person import Person
from dqn_driver.vehicles.commands import DRIVERS_COMMANDS, JoyCommand


class PersonInput:
    def __init__(
        self, node: Node, settings: Any, person: Person, on_change: Callable[[], None]
    ) -> None:
        self._node, self._settings, self._person = node, settings, person
        self._on_change, self.kind = on_change, ""
        self.topic = node.resolve_topic_name(settings.teacher_topic)

    def follow(self) -> None:
        """Call it now and then."""
        node, topic = self._node, self.topic
        if self.kind:
            self._person.has_left = not node.count_publishers(topic)
        elif found := node.get_publishers_info_by_topic(topic):
            self.kind = kind = found[0].topic_type
            if kind not in (*DRIVERS_COMMANDS, JoyCommand.type_name):
                raise UserError(
                    f"{topic} carries {kind}, not Joy or a Twist, Ackermann or AirSim command"
                )
            heard = self._on_command if kind in DRIVERS_COMMANDS else self._on_gamepad
            node.create_subscription(interface(kind), topic, heard, topics.best_effort(1))

    def _on_command(self, message: Any) -> None:
        command = DRIVERS_COMMANDS[self.kind](self._settings).read(message)
        self._person.on_command(command, time.monotonic())
        self._on_change()

    def _on_gamepad(self, message: Joy) -> None:
        if max(axes := self._settings.joy_axes) >= len(message.axes):
            raise UserError(f"{self.topic} has {len(message.axes)} axes; change joy_axes")
        left, forwards = (float(message.axes[axis]) for axis in axes)
        self._person.on_gamepad(left, forwards, any(message.buttons), time.monotonic())
        self._on_change()
