"""Message types by name, and the message that commands a vehicle."""

import importlib
from typing import Any

from dqn_driver.core.errors import UserError
from dqn_driver.ros.messages import stamped
from dqn_driver.task.actions import Command, Controls
from dqn_driver.vehicles.commands import CommandMessage


def interface(name: str) -> Any:
    """The class of a type such as `std_msgs/msg/String`."""
    package, kind, member = name.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.{kind}"), member)
    except ImportError as error:
        raise UserError(
            f"{package} is not installed; source the workspace that has it, "
            "or with only Python run `make interfaces`"
        ) from error


class CommandWriter:
    def __init__(self, kind: CommandMessage) -> None:
        self.type = interface(kind.type_name)
        self._kind, self._message = kind, self.type()

    def __call__(self, command: Command, stamp: int) -> Any:
        """Fills the same message each time, so publish it before the next call."""
        plain = Command(Controls(*map(float, command.controls)), float(command.speed))
        self._kind.write(message := self._message, plain)
        return stamped(message, stamp, "base_link") if hasattr(message, "header") else message
