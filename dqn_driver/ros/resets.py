"""Calling a reset service, of whichever type it is."""

import math
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from dqn_driver.core.errors import refuse_if
from dqn_driver.ros.commands import interface
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.wired.settings import RESET_TYPES, TELEPORT

RESULT_OK = 1
# In car widths, so that the wheels are not put into the ground.
DROP = 0.05


class Resets:
    def __init__(self, node: Node, settings: Any) -> None:
        self._node, self._settings = node, settings
        self._clients: dict[str, tuple[Any, str]] = {}

    def call(self, service: str, start: Pose | None, height: float) -> Callable[[], bool]:
        """Returns a test of whether it has answered, which raises if the answer is a failure."""
        node, name = self._node, self._node.resolve_service_name(service)
        if name not in self._clients:
            if not (kinds := dict(node.get_service_names_and_types()).get(name)):
                return lambda: False
            self._clients[name] = node.create_client(interface(kinds[0]), name), kinds[0]
        (client, kind), future = self._clients[name], None
        request = client.srv_type.Request()
        if kind == TELEPORT and start:
            self._aim(request, start, height)

        def has_answered() -> bool:
            nonlocal future
            if not future and client.service_is_ready():
                future = client.call_async(request)
            if not (future and future.done()):
                return False
            # AirSim's bridge never sets its reply's flag.
            failure = _failure(future.result()) if kind in RESET_TYPES else ""
            refuse_if(failure, f"the reset service {name} failed: {failure}")
            return True

        return has_answered

    def _aim(self, request: Any, start: Pose, height: float) -> None:
        request.entity, pose = self._settings.reset_entity, request.state.pose
        pose.position.x, pose.position.y = float(start.x), float(start.y)
        pose.position.z = float(height + DROP * self._settings.car_width)
        pose.orientation.z, pose.orientation.w = math.sin(start.yaw / 2), math.cos(start.yaw / 2)
        for flag in {"set_pose", "set_twist"} & request.get_fields_and_field_types().keys():
            setattr(request, flag, True)  # from version 2 of simulation_interfaces


def _failure(response: Any) -> str:
    if result := getattr(response, "result", None):
        return "" if result.result == RESULT_OK else result.error_message or f"{result.result}"
    return "" if getattr(response, "success", True) else response.message or "it gave no reason"
