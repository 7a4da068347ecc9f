"""The graph of each launch file, worked out from its arguments."""

import secrets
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
from dqn_driver.running.combinations import conflicts
from dqn_driver.running.fitting import fitted_to_gymnasium, wired, with_bags
from dqn_driver.running.graph import Graph, NodeSpec, has_several_cars
from dqn_driver.running.preflight import resolve_training
from dqn_driver.running.resolving import resolve
from dqn_driver.running.resuming import identified, locate_run
from dqn_driver.task.maps import load_map
from dqn_driver.vehicles.airsim.settings import stand_in_map
from dqn_driver.vehicles.gym_world import GymWorld

DEMONSTRATION_STEPS = 3010
UNLIMITED_STEPS = 10**12
EPISODES_OF_A_CAR = 10**6
# Over what a training run's config.yaml may say.
ALONE: dict[str, Any] = {"actors": 1, "teacher": ""}
RECORDER = NodeSpec("recorder", optional=True)


def training_graph(arguments: Mapping[str, str]) -> Graph:
    values = _for_training(arguments)
    config = resolve_training(values)
    trainer = NodeSpec("trainer", ends_run=True)
    if config.offline:
        return Graph(config, [trainer])
    config = _in_airsim(values) if config.vehicle == "airsim" else config
    return Graph(config, [trainer, *_cars(config, shared=False), *[RECORDER] * config.record])


def trainer_graph(arguments: Mapping[str, str]) -> Graph:
    values = _for_training(arguments, {"go_live": True})
    config = resolve_training(values)
    if config.vehicle == "airsim" and "map" not in values:
        raise UserError("the trainer needs the roads of the actors' world; add map:=FILE")
    if config.record or config.actors > 1:
        raise UserError("a trainer has no car of its own, so it takes no record:= or actors:=")
    return Graph(config, [NodeSpec("trainer", ends_run=True, restarts=True)], shared=True)


def actor_graph(arguments: Mapping[str, str]) -> Graph:
    from dqn_driver.nodes.joining import join_trainer

    given = read_arguments(arguments)
    if given.get("record") or given.get("bag"):
        raise UserError("an actor neither records nor reads bags")
    values = join_trainer(given) | {"mode": "train", "policy": "", "resume": False}
    # Each start of each actor drives episodes of its own.
    values["first_episode"] = secrets.randbelow(10**5) * EPISODES_OF_A_CAR
    config = resolve(wired(values, this_host_only=True))
    if conflict := next(conflicts(config), None):
        raise UserError(conflict)
    return Graph(config, _cars(config, shared=True), shared=True)


def _for_training(arguments: Mapping[str, str], forced: Mapping[str, Any] = {}) -> dict[str, Any]:
    values = fitted_to_gymnasium(identified(locate_run(read_arguments(arguments))))
    return with_bags(values | dict(forced)) if values.get("bag") else values


def _in_airsim(values: dict[str, Any]) -> Config:
    config, values = resolve_training(values), wired(values)
    return resolve_training(values if "map" in values else stand_in_map(config) | values)


def _cars(config: Config, shared: bool) -> list[NodeSpec]:
    """The nodes of each car that trains."""
    several = has_several_cars(config, shared)
    nodes = [NodeSpec("policy"), NodeSpec("episode", ends_run=several), *_sensors(config)]
    if config.vehicle != "gymnasium":
        nodes += [
            NodeSpec("sim" if config.vehicle == "sim" else "referee"),
            NodeSpec("safety", restarts=not config.lockstep),
            *[NodeSpec("teacher")] * bool(config.teacher),
        ]
    own: dict[str, object] = {"policy": ""}
    if config.bag and config.vehicle == "sim":
        # The topic settings then name the bags' topics, and the simulated car keeps its own.
        own |= {name: getattr(Config, name) for name in VEHICLE_TOPICS}
    name = f"car_{secrets.token_hex(3)}_" if shared else "car"
    return [
        replace(
            node,
            overrides=own | {"first_episode": config.first_episode + car * EPISODES_OF_A_CAR},
            car=f"{name}{car}" if several else "",
        )
        for car in range(config.actors)
        for node in nodes
    ]


def _sensors(config: Config) -> list[NodeSpec]:
    """The nodes that make the policy's input."""
    if config.vehicle != "gymnasium":
        return [NodeSpec(config.observation)]
    GymWorld(config)  # refuses a policy or an action table that does not fit
    return [NodeSpec("gym"), *([] if config.vector_size else [NodeSpec("camera")])]


def driving_graph(arguments: Mapping[str, str]) -> Graph:
    values = fitted_to_gymnasium(read_arguments(arguments) | ALONE | {"mode": "drive"})
    simulated = values.get("vehicle", Config.vehicle) == "sim" and not values.get("gym_env")
    if not (simulated or values.get("policy")):
        raise UserError("name the policy to drive with, as policy:=FILE")
    values["policy"] = values.get("policy") or str(SHIPPED_POLICY)
    values.setdefault("max_steps", DEMONSTRATION_STEPS if simulated else UNLIMITED_STEPS)
    # A training run's config.yaml names the default topic, which says nothing of the vehicle.
    is_named = values.get("odom_topic", Config.odom_topic) != Config.odom_topic
    if (is_named or "odom_topic" in arguments) and not simulated:
        values.setdefault("require_odometry", True)
    if values.get("bag"):
        raise UserError("drive takes no bag; use replay, or train")
    if values.get("record"):
        values = locate_run(values | {"resume": False})
    config = resolve(values)
    if arguments.keys() & {"actors", "teacher"}:
        raise UserError("actors and teachers are for training")
    if config.uncertainty_limit and not config.has_ensemble:
        raise UserError("uncertainty_limit needs an ensemble, and this policy has none")
    if config.vehicle == "gymnasium":
        return Graph(config, [NodeSpec("policy", ends_run=True), *_sensors(config)])
    config = resolve(wired(values) | asdict(extract(PolicySettings, config)))
    nodes = [
        NodeSpec("safety", restarts=True),
        NodeSpec("policy", ends_run=True),
        *_sensors(config),
    ]
    if config.observation == "lane" and (config.record or not (simulated or "map" in values)):
        raise UserError(
            "this policy drives by a map: it needs map:=FILE, and has nothing to record"
        )
    if simulated or config.observation == "lane":
        load_map(config)
    if simulated:
        nodes.append(NodeSpec("sim"))
    return Graph(config, nodes + [RECORDER] * config.record)


def replay_graph(arguments: Mapping[str, str]) -> Graph:
    """It has no safety node, so nothing in it can publish a command."""
    from dqn_driver.bags.reader import Bag
    from dqn_driver.nodes.bag_frames import BagFrames
    from dqn_driver.reporting.video import check_video_path

    given = {"max_steps": UNLIMITED_STEPS} | read_arguments(arguments)
    values = locate_run(given | ALONE | {"mode": "replay", "resume": False, "record": False})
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
    if config.speed_input or config.vector_size:
        raise UserError(
            "this policy sees the car's speed or place, which a replay does not give it"
        )
    if config.video:
        check_video_path(Path(config.video))
    camera = NodeSpec("camera", {"image_topic": Config.image_topic})
    return Graph(config, [NodeSpec("player", ends_run=True), camera, NodeSpec("policy")])


GRAPHS: dict[str, Callable[[Mapping[str, str]], Graph]] = {
    "train": training_graph,
    "trainer": trainer_graph,
    "actor": actor_graph,
    "drive": driving_graph,
    "replay": replay_graph,
}
