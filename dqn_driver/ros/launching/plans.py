"""The graph of each launch file, worked out from its arguments."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from dqn_driver.core.errors import refuse_if
from dqn_driver.core.run_settings import VEHICLE_TOPICS
from dqn_driver.policy.file import SHIPPED_POLICY, STREETS_POLICY
from dqn_driver.policy.observations import observation_of
from dqn_driver.ros.launching.graph import Graph, NodeSpec, has_several_cars
from dqn_driver.task.maps import load_map
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.request import UNLIMITED_STEPS, Request, training_config
from dqn_driver.vehicles.choices import vehicle_type
from dqn_driver.vehicles.vehicle import RosGraph

DEMONSTRATION_STEPS = 3010
EPISODES_OF_A_CAR = 10**6
JOURNEY = {"episode_seconds": 3600.0, "stall_speed": 0.0, "blocked": 0.0}
RECORDER = NodeSpec("recorder", optional=True)


def training_graph(request: Request) -> Graph:
    request, trainer = _for_training(request), NodeSpec("trainer", ends_run=True)
    if (config := training_config(request)).offline:
        return Graph(config, [trainer])
    config = _with_map(_probed(request))
    return Graph(config, [trainer, *_cars(config, shared=False), *[RECORDER] * config.record])


def trainer_graph(request: Request) -> Graph:
    _for_training(request)
    config = _with_map(request)
    return Graph(config, [NodeSpec("trainer", ends_run=True, restarts=True)], shared=True)


def actor_graph(request: Request) -> Graph:
    # ROS is imported only where it is needed, which keeps the launcher quick and small.
    from dqn_driver.ros.launching.trainer_discovery import join_trainer

    join_trainer(request)
    # Each start of each actor drives episodes of its own.
    request.suggest({"first_episode": secrets.randbelow(10**5) * EPISODES_OF_A_CAR})
    config = _probed(request, this_host_only=True).config()
    return Graph(config, _cars(config, shared=True), shared=True)


def driving_graph(request: Request) -> Graph:
    if not request["policy"]:
        refuse_if(
            request["vehicle"] != Config.vehicle or request["gym_env"],
            "name the policy to drive with, as policy:=FILE",
        )
        has_course = request["turns"] or request["obstacles"]
        request.given["policy"] = str(STREETS_POLICY if has_course else SHIPPED_POLICY)
    named = request.values()
    request.add_policy()
    refuse_if(
        "run_dir" in request.given and not request["record"],
        "run_dir would do nothing without record",
    )
    if request["record"]:
        request.locate_run()
    vehicle = vehicle_of(request.config())
    is_demonstration = vehicle.is_own and vehicle.is_car
    request.suggest({"max_steps": DEMONSTRATION_STEPS if is_demonstration else UNLIMITED_STEPS})
    if request["turns"]:  # it may be a long way to the goal, where the car stands
        request.inherited |= {n: v for n, v in JOURNEY.items() if n not in named}
    # A training run's config.yaml names the default topic, which says nothing of the vehicle.
    if request["odom_topic"] != Config.odom_topic or "odom_topic" in request.given:
        request.suggest({"require_odometry": True})
    config = _probed(request).config()
    if observation_of(config).needs_map:
        refuse_if(
            not (vehicle.is_own or "map" in named or Path(config.map).is_file()),
            "this policy drives by a map: it needs map:=FILE",
        )
        load_map(config)
    nodes = _nodes(config, ends_run="policy") + [RECORDER] * config.record
    if config.turns and (vehicle.is_own or "map" in named or Path(config.map).is_file()):
        load_map(config)
        nodes.append(NodeSpec("navigator"))
    return Graph(config, nodes)


def replay_graph(request: Request) -> Graph:
    from dqn_driver.ros.bags.frames import BagFrames
    from dqn_driver.ros.bags.reader import bag_paths, open_recording
    from dqn_driver.training.reporting.video import check_video_path

    request.suggest({"max_steps": UNLIMITED_STEPS})
    request.locate_run()
    refuse_if(not request["bag"], "name the bag to replay, as bag:=DIR")
    first, *others = bag_paths(request["bag"])
    refuse_if(
        others, f"a replay takes one bag; name one of {', '.join(map(str, [first, *others]))}"
    )
    bag = open_recording(first)
    BagFrames(bag, Config.resolved(request.values()))
    policy = request["policy"] or next(iter(sorted(bag.path.glob("policy.*"))), "")
    refuse_if(not policy, "this bag has no policy of its own; name one, as policy:=FILE")
    request.given |= {"bag": str(bag.path), "policy": str(policy)}
    request.add_policy()
    if (config := request.config()).video:
        check_video_path(Path(config.video))
    camera = NodeSpec("camera", {"image_topic": Config.image_topic})
    return Graph(config, [NodeSpec("player", ends_run=True), camera, NodeSpec("policy")])


def _for_training(request: Request) -> Request:
    request.begin_run()
    if request["bag"]:
        from dqn_driver.ros.bags.reader import bag_paths
        from dqn_driver.ros.bags.survey import survey

        is_live = "vehicle" in request.values() and not vehicle_type(request["vehicle"]).is_real
        request.suggest({"go_live": is_live or request.mode == "trainer"})
        read = bag_paths(request.bags_read) if request.bags_read else []
        new = [path for path in bag_paths(request["bag"]) if path not in read]
        request.given["bag"] = ",".join(map(str, read + new))
        if new:
            survey(request, new)
    return request


def _probed(request: Request, this_host_only: bool = False) -> Request:
    """Checks that the vehicle and its messages are there, and finds its topics."""

    def look() -> AbstractContextManager[RosGraph]:
        from dqn_driver.ros.tool_node import tool_node

        return tool_node(this_host_only=this_host_only)

    vehicle = vehicle_of(request.config())
    if not vehicle.is_own:
        from dqn_driver.ros.commands import interface

        interface(vehicle.command.type_name)
    request.inherited |= vehicle.probe(request.values(), look)
    return request


def _with_map(request: Request) -> Config:
    if "map" not in request.values():
        request.suggest(vehicle_of(request.config()).own_map())
    return training_config(request)


def _nodes(config: Config, ends_run: str) -> list[NodeSpec]:
    """Those of one car. Its safety node is restarted wherever the car does not wait for it."""
    vehicle = vehicle_of(config)
    roles = ["policy", *observation_of(config).roles, *vehicle.roles]
    roles += ["episode"] * config.trains + ["teacher"] * bool(
        config.teacher and not vehicle.has_person
    )
    restarts = vehicle.clock.coasts or not config.trains
    return [NodeSpec(r, ends_run=r == ends_run, restarts=r == "safety" and restarts) for r in roles]


def _cars(config: Config, shared: bool) -> list[NodeSpec]:
    """The nodes of each car that trains."""
    several = has_several_cars(config, shared)
    own: dict[str, object] = {"policy": ""}
    if config.bag and vehicle_of(config).is_own:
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
        for node in _nodes(config, ends_run="episode" if several else "")
    ]


GRAPHS: dict[str, Callable[[Request], Graph]] = {
    "train": training_graph,
    "trainer": trainer_graph,
    "actor": actor_graph,
    "drive": driving_graph,
    "replay": replay_graph,
}


def plan(command: str, arguments: Mapping[str, str], under: str = "") -> Graph:
    return GRAPHS[command](Request(command, arguments, under))
