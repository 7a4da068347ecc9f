"""Finding AirSim's car, camera and fork in the running graph."""

import time
from collections.abc import Mapping
from typing import Any

from dqn_driver.core.errors import say
from dqn_driver.vehicles.airsim.wiring import BridgeMissing, find_wiring
from dqn_driver.vehicles.vehicle import RosGraph

# Topics turn up one by one, so the graph is read only once it has stopped changing.
QUIET_SECONDS = 0.7


def discover_airsim(graph: RosGraph, given: Mapping[str, Any], seconds: float) -> dict[str, str]:
    """The wiring that `given` leaves open."""
    started, told, seen = time.monotonic(), False, None
    while True:
        before, seen = seen, graph.topics(QUIET_SECONDS)
        out_of_time = time.monotonic() - started > seconds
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
        # The bridge can be switched to ENU without its topic's name changing.
        if wiring.get("odom_axes") == "ned":
            bridge = {**wiring, **given}["reset_service"].rpartition("/")[0]
            wiring["odom_axes"] = "enu" if graph.flag(bridge, "coordinate_system_enu") else "ned"
        return wiring
