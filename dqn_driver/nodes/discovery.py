"""Finding AirSim's car, camera and fork in the running graph."""

import time
from collections.abc import Mapping
from typing import Any

from rcl_interfaces.srv import GetParameters

from dqn_driver.config import Config
from dqn_driver.console import say
from dqn_driver.nodes.tool_node import ToolNode
from dqn_driver.vehicles.airsim.wiring import BridgeMissing, find_wiring

# Topics turn up one by one, so the graph is read only once it has stopped changing.
QUIET_SECONDS = 0.7


def discover_airsim(node: ToolNode, given: Mapping[str, Any]) -> dict[str, str]:
    """The wiring that `given` leaves open."""
    started, told = time.monotonic(), False
    seen = None
    while True:
        node.spin_for(QUIET_SECONDS)
        topics = [name for name, _ in node.get_topic_names_and_types()]
        before, seen = (
            seen,
            (
                {t for t in topics if node.count_publishers(t)},
                {t for t in topics if node.count_subscribers(t)},
            ),
        )
        out_of_time = time.monotonic() - started > given.get(
            "connect_seconds", Config.connect_seconds
        )
        if seen != before and not out_of_time:
            continue
        try:
            wiring = find_wiring(*seen, given)
        except BridgeMissing as missing:
            if out_of_time:
                raise
            if not told and time.monotonic() - started > 3:
                told = True
                say(f"Waiting: {missing}")
            continue
        if wiring.get("odom_axes") == "ned" and _says_enu(
            node, ({**wiring, **given})["reset_service"]
        ):
            wiring["odom_axes"] = "enu"
        return wiring


def _says_enu(node: ToolNode, reset_service: str) -> bool:
    """The bridge can be switched to ENU without its topic's name changing."""
    service = f"{reset_service.rpartition('/')[0]}/get_parameters"
    reply = node.ask(GetParameters, service, 2.0, names=["coordinate_system_enu"])
    return bool(reply and any(value.bool_value for value in reply.values))
