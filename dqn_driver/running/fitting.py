"""Settings that come from looking at the vehicle, the environment or the bags."""

from typing import Any

from dqn_driver.config import Config
from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.config.run import VEHICLE_TOPICS
from dqn_driver.errors import UserError
from dqn_driver.running.preflight import resolve_training
from dqn_driver.running.resolving import POLICY_SETTINGS
from dqn_driver.vehicles.gym_spaces import settings_for
from dqn_driver.vehicles.gym_world import make_env


def wired(values: dict[str, Any], this_host_only: bool = False) -> dict[str, Any]:
    """Checks that the vehicle's messages are installed, and finds AirSim's topics."""
    vehicle = values.get("vehicle", Config.vehicle)
    if vehicle in ("sim", "gymnasium"):
        return values
    # ROS is imported only where it is needed, which keeps the launcher quick and small.
    from dqn_driver.nodes.commands import COMMAND_TYPES, interface

    interface(COMMAND_TYPES[vehicle])
    if vehicle != "airsim" or values.keys() >= {*VEHICLE_TOPICS, "odom_axes"}:
        return values
    from dqn_driver.nodes.discovery import discover_airsim
    from dqn_driver.nodes.tool_node import tool_node

    with tool_node(this_host_only=this_host_only) as node:
        return values | discover_airsim(node, values)


def fitted_to_gymnasium(values: dict[str, Any]) -> dict[str, Any]:
    if not (values.get("gym_env") or values.get("vehicle") == "gymnasium"):
        return values
    if values.get("bag") or values.get("record"):
        raise UserError("bags are for cars; vehicle:=gymnasium neither reads nor records them")
    model = ALGORITHMS[values.get("algorithm", Config.algorithm)].fixed["approximator"]
    fitted = settings_for(make_env(values.get("gym_env", "")), model)
    return _under(fitted, values)


def with_bags(values: dict[str, Any]) -> dict[str, Any]:
    from dqn_driver.bags.reader import bag_paths
    from dqn_driver.nodes.bag_survey import survey

    live = values.get("vehicle") in ("sim", "airsim")
    values = {"go_live": live} | values | {"bag": ",".join(map(str, bag_paths(values["bag"])))}
    if values.get("resume"):
        return values
    return _under(survey(resolve_training(values), "map" in values), values)


def _under(defaults: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A policy file has its own inputs and actions, which no default may contradict."""
    return {
        k: v for k, v in defaults.items() if not (values.get("policy") and k in POLICY_SETTINGS)
    } | values
