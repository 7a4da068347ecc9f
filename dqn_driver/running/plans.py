"""The graph of each launch file, worked out from its arguments."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dqn_driver.config import Config
from dqn_driver.config.fields import extract
from dqn_driver.config.loading import read_arguments
from dqn_driver.config.policy import PolicySettings
from dqn_driver.config.run import VEHICLE_TOPICS
from dqn_driver.errors import UserError
from dqn_driver.policy.loading import SHIPPED_POLICY
from dqn_driver.running.graph import Graph, NodeSpec
from dqn_driver.running.preflight import locate_run, resolve_training
from dqn_driver.running.resolving import POLICY_SETTINGS, resolve
from dqn_driver.task.maps import load_map
from dqn_driver.vehicles.airsim.forks import stand_in_map
from dqn_driver.vehicles.gym_world import GymWorld, make_env, settings_for

DEMONSTRATION_STEPS = 3010
UNLIMITED_STEPS = 10**12
RECORDER = NodeSpec("recorder", optional=True)


def _wired(values: dict[str, Any]) -> dict[str, Any]:
    """Checks that the vehicle's messages are installed, and finds AirSim's topics."""
    vehicle = values.get("vehicle", Config.vehicle)
    if vehicle == "sim":
        return values
    # ROS is imported only where it is needed, which keeps the launcher quick and small.
    from dqn_driver.nodes.commands import COMMAND_TYPES, interface

    interface(COMMAND_TYPES[vehicle])
    if vehicle != "airsim" or values.keys() >= {*VEHICLE_TOPICS, "odom_axes"}:
        return values
    from dqn_driver.nodes.discovery import discover_airsim
    from dqn_driver.nodes.tool_node import tool_node

    with tool_node() as node:
        return values | discover_airsim(node, values)


def training_graph(arguments: Mapping[str, str]) -> Graph:
    values = _fitted_to_gymnasium(locate_run(read_arguments(arguments)))
    if values.get("bag"):
        values = _with_bags(values)
    config = resolve_training(values)
    if config.vehicle == "gymnasium":
        nodes = [
            NodeSpec("trainer", ends_run=True),
            NodeSpec("episode"),
            NodeSpec("policy", {"policy": ""}),
        ]
        return Graph(config, nodes + _gymnasium_nodes(config))
    if config.offline:
        return Graph(config, [NodeSpec("trainer", ends_run=True)])
    if config.vehicle == "airsim":
        values = _wired(values)
        config = resolve_training(values if "map" in values else stand_in_map(config) | values)
    nodes = [
        NodeSpec("trainer", ends_run=True),
        NodeSpec("sim" if config.vehicle == "sim" else "referee"),
        NodeSpec("camera"),
        NodeSpec("policy", {"policy": ""}),
        NodeSpec("safety", restarts=not config.lockstep),
        NodeSpec("episode"),
        *[RECORDER] * config.record,
    ]
    if config.bag and config.vehicle == "sim":
        # The topic settings then name the bags' topics, and the simulated car keeps its own.
        own = {name: getattr(Config, name) for name in VEHICLE_TOPICS}
        nodes[1:] = [replace(node, overrides={**node.overrides, **own}) for node in nodes[1:]]
    return Graph(config, nodes)


def _fitted_to_gymnasium(values: dict[str, Any]) -> dict[str, Any]:
    if not (values.get("gym_env") or values.get("vehicle") == "gymnasium"):
        return values
    if values.get("bag") or values.get("record"):
        raise UserError("bags are for cars; vehicle:=gymnasium neither reads nor records them")
    fitted = settings_for(make_env(values.get("gym_env", "")))
    return _under(fitted, values)


def _gymnasium_nodes(config: Config) -> list[NodeSpec]:
    GymWorld(config)  # refuses a policy or an action table that does not fit
    return [NodeSpec("gym"), *([] if config.vector_size else [NodeSpec("camera")])]


def _under(defaults: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A policy file has its own inputs and actions, which no default may contradict."""
    return {
        k: v for k, v in defaults.items() if not (values.get("policy") and k in POLICY_SETTINGS)
    } | values


def _with_bags(values: dict[str, Any]) -> dict[str, Any]:
    from dqn_driver.bags.reader import bag_paths
    from dqn_driver.nodes.bag_steps import survey

    live = values.get("vehicle") in ("sim", "airsim")
    values = {"go_live": live} | values | {"bag": ",".join(map(str, bag_paths(values["bag"])))}
    if values.get("resume"):
        return values
    return _under(survey(resolve_training(values), "map" in values), values)


def driving_graph(arguments: Mapping[str, str]) -> Graph:
    values = _fitted_to_gymnasium(read_arguments(arguments) | {"mode": "drive"})
    simulated = values.get("vehicle", Config.vehicle) == "sim" and not values.get("gym_env")
    if not (simulated or values.get("policy")):
        raise UserError("name the policy to drive with, as policy:=FILE")
    values["policy"] = values.get("policy") or str(SHIPPED_POLICY)
    values.setdefault("max_steps", DEMONSTRATION_STEPS if simulated else UNLIMITED_STEPS)
    if "odom_topic" in arguments and not simulated:
        values.setdefault("require_odometry", True)
    if values.get("bag"):
        raise UserError("drive takes no bag; use replay, or train")
    if values.get("record"):
        values = locate_run(values | {"resume": False})
    config = resolve(values)
    if config.vehicle == "gymnasium":
        return Graph(config, [NodeSpec("policy", ends_run=True), *_gymnasium_nodes(config)])
    config = resolve(_wired(values) | asdict(extract(PolicySettings, config)))
    nodes = [
        NodeSpec("safety", restarts=True),
        NodeSpec("policy", ends_run=True),
        NodeSpec("camera"),
    ]
    if simulated:
        load_map(config)
        nodes.append(NodeSpec("sim"))
    return Graph(config, nodes + [RECORDER] * config.record)


def replay_graph(arguments: Mapping[str, str]) -> Graph:
    """It has no safety node, so nothing in it can publish a command."""
    from dqn_driver.bags.reader import Bag
    from dqn_driver.nodes.bag_frames import BagFrames
    from dqn_driver.reporting.video import check_video_path

    given = {"max_steps": UNLIMITED_STEPS} | read_arguments(arguments)
    values = locate_run(given | {"mode": "replay", "resume": False, "record": False})
    if not values.get("bag"):
        raise UserError("name the bag to replay, as bag:=DIR")
    bag = Bag(Path(values["bag"]).expanduser().absolute())
    BagFrames(bag, resolve(values))
    recorded = sorted(bag.path.glob("policy.*"))
    if not (values.get("policy") or recorded):
        raise UserError("this bag has no policy of its own; name one, as policy:=FILE")
    config = resolve(
        values | {"bag": str(bag.path), "policy": values.get("policy") or str(recorded[0])}
    )
    if config.speed_input:
        raise UserError("this policy sees the car's speed, which a replay does not give it")
    if config.video:
        check_video_path(Path(config.video))
    camera = NodeSpec("camera", {"image_topic": Config.image_topic})
    return Graph(config, [NodeSpec("player", ends_run=True), camera, NodeSpec("policy")])


GRAPHS: dict[str, Callable[[Mapping[str, str]], Graph]] = {
    "train": training_graph,
    "drive": driving_graph,
    "replay": replay_graph,
}
