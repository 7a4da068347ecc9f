"""A first look at bags: whether they give a reward, or only a driver to imitate."""

from collections import deque
from collections.abc import Iterator, Set
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.core.errors import refuse_if, say
from dqn_driver.ros import topics
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.inputs import forward_commands, settings_for
from dqn_driver.ros.bags.reader import open_recording
from dqn_driver.ros.bags.recording import Recording
from dqn_driver.ros.bags.steps import BATCH, steps_of
from dqn_driver.task.actions import clamp
from dqn_driver.task.maps import load_map
from dqn_driver.task.odometry import FURTHEST
from dqn_driver.training.config import Config
from dqn_driver.training.request import Request

SURVEYED = 400
ON_MAP_SHARE = 0.8
OFF_CENTRE = 2 / 3  # of reward_distance


def survey(request: Request, paths: list[Path]) -> None:
    """Reads the start of each bag, and suggests the settings that suit learning from them."""
    given, bags = request.values().keys(), list(map(open_recording, paths))
    if not given & {"car", "policy"}:
        request.suggest(bags[0].car)
    config = request.draft()
    described = _car_of(config, bags, given)
    config, problem = config.but(**described), ""
    for bag in [] if config.imitate else bags:
        if problem := _why_no_reward(bag, config):
            problem = f"{bag.path} gives no reward: {problem}"
            break
    is_imitated = problem or config.imitate
    if is_imitated:
        described |= settings_for(config, bags, given) | {"imitate": not config.go_live}
    request.suggest(described)
    config = request.config()
    for frames in (BagFrames(bag, config) for bag in bags):
        if is_imitated:
            _check(frames, frames.driving(), SURVEYED)
        else:
            _check(frames, steps_of(frames, config), SURVEYED // BATCH)
    if problem:
        refuse_if(
            request["resume"],
            f"this run learns from a reward, and bag {problem}; start another run",
        )
        refuse_if(
            "map" in given or not config.imitate,
            f"bag {problem}; check map:=, or train on it alone with imitate:=true",
        )
        say(f"Bag {problem}. Imitating its driver instead.")


def _check(frames: BagFrames, reading: Iterator[object], count: int) -> None:
    deque(islice(reading, count), 0)
    slowness = frames.slowness()
    refuse_if(slowness, f"bag {frames.bag.path} has no two frames in a row: {slowness}")
    frames.tally.check()


def _check_map(path: Path, step: np.void, config: Config) -> None:
    gap = abs(load_map(config).distance(step["x"], step["y"]) - step["distance"])
    # Bags of version 1 have positions in float32.
    is_elsewhere = gap > 0.01 + 1e-7 * (abs(step["x"]) + abs(step["y"]))
    refuse_if(is_elsewhere, f"bag {path} was recorded on another map; name that one with map:=")


def _why_no_reward(bag: Recording, config: Config) -> str:
    roads, frames = load_map(config), BagFrames(bag, config)
    if bag.own(topics.TRANSITIONS):
        source, steps = next(steps_of(BagFrames(bag, config), config), ("", np.zeros(0)))
        if source:
            _check_map(bag.path, steps[-1], config)
            return ""
    if not frames.command_topic():
        raise frames.lacks_commands()
    if not (topic := frames.odom_topic()):
        return "it has no odometry"
    sampled = [frame.fix for frame in islice(frames.as_sampled(None, topic), SURVEYED)]
    distances = np.array([roads.distance(*fix.pose[:2]) for fix in sampled if fix])
    if len(distances) <= len(sampled) * ON_MAP_SHARE:
        if slowness := frames.odometry_rate.complaint(FURTHEST / 1e9):
            return f"its odometry is too slow: {slowness}"
        if len(distances) <= len(sampled) / 2:
            return "its odometry's stamps do not span its camera's; are they of one clock?"
    typical, is_on_road = float(np.median(distances)), distances <= config.off_road_distance
    if is_on_road.mean() < ON_MAP_SHARE or typical > OFF_CENTRE * config.reward_distance:
        return f"its odometry is off the map's centre lines, typically by {typical:.1f} m"
    return ""


def _car_of(config: Config, bags: list[Recording], given: Set[str]) -> dict[str, Any]:
    """A description that spans the recorded turns, where the present one would clip them."""
    for bag in bags:
        frames = BagFrames(bag, config)
        if not (topic := frames.command_topic()):
            continue
        steering, speeds = forward_commands(frames, topic)
        if not (car := frames.command_kind(topic).car_spanning(steering)):
            continue
        car["target_speed"] = clamp(round(float(np.median(speeds)), 2), 0.05, 60)
        words = " ".join(f"{name}:={value}" for name, value in car.items())
        problem = (
            f"{bag.path} turns more tightly than this car can, so its turns would be full lock"
        )
        is_described = {"car", "wheelbase", "steering_limit", "policy"} & given
        refuse_if(is_described, f"bag {problem}; describe its vehicle, as with {words}")
        say(f"Bag {problem}. Taking its vehicle to have {words}")
        return car
    return {}
