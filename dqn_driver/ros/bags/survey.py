"""A first look at bags: whether they give a reward, or only a driver to imitate."""

from collections import deque
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if, say
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import Bag
from dqn_driver.ros.bags.steps import BATCH, steps_of
from dqn_driver.task.actions import clamp
from dqn_driver.task.maps import load_map
from dqn_driver.task.odometry import FURTHEST
from dqn_driver.training.config import Config

SURVEYED = 400
ON_MAP_SHARE = 0.8
OFF_CENTRE = 2 / 3  # of reward_distance
MAX_COMMANDS = 20_000
IMITATION = {
    "imitate": True,
    "conservative_weight": 1.0,
    "surprise_exponent": 0.0,
    "command_history": 0,
}


def survey(config: Config, paths: list[Path], given: Collection[str]) -> dict[str, Any]:
    """Reads the start of each bag, and returns the defaults that suit learning from them."""
    defaults = _car_of(config, paths, given)
    for path in paths:
        frames = BagFrames(Bag(path), config)
        first = next(steps_of(frames, config), None)
        if first and first[0]:  # its own transitions
            _check_map(path, first[1][-1], config)
            continue
        if not config.imitate and (problem := _why_no_reward(path, config)):
            _check_frames(path, config.but(imitate=True))
            if "map" in given or config.go_live:
                raise UserError(
                    f"bag {path} gives no reward: {problem}; check map:=, or train on it alone "
                    "with imitate:=true"
                )
            say(f"Bag {path} gives no reward: {problem}. Imitating its driver instead.")
            config = config.but(imitate=True)
        _check_frames(path, config)
    return defaults | (IMITATION if config.imitate else {})


def _check_frames(path: Path, config: Config) -> None:
    frames = BagFrames(Bag(path), config)
    deque(islice(steps_of(frames, config), SURVEYED // BATCH), 0)
    refuse_if(frames.slowness(), f"bag {path} has no two frames in a row: {frames.slowness()}")
    frames.tally.check()


def _check_map(path: Path, step: np.void, config: Config) -> None:
    gap = abs(load_map(config).distance(step["x"], step["y"]) - step["distance"])
    # Bags of version 1 have positions in float32.
    is_elsewhere = gap > 0.01 + 1e-7 * (abs(step["x"]) + abs(step["y"])) and not config.imitate
    refuse_if(is_elsewhere, f"bag {path} was recorded on another map; name that one with map:=")


def _why_no_reward(path: Path, config: Config) -> str:
    roads, frames = load_map(config), BagFrames(Bag(path), config)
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


def _car_of(config: Config, paths: list[Path], given: Collection[str]) -> dict[str, Any]:
    """A description that spans the recorded turns, where the present one would clip them."""
    for path in paths:
        frames = BagFrames(Bag(path), config)
        if not (topic := frames.command_topic()):
            continue
        kind = frames.command_kind(topic)
        commands = (kind.read(message) for *_, message in frames.messages([topic]))
        rows = ((abs(c.controls.steering), c.speed) for c in commands if c.speed > 0)
        steering, speeds = np.array(list(islice(rows, MAX_COMMANDS))).reshape(-1, 2).T
        if not (car := kind.car_spanning(steering)):
            continue
        car["target_speed"] = clamp(round(float(np.median(speeds)), 2), 0.05, 60)
        words = " ".join(f"{name}:={value}" for name, value in car.items())
        problem = f"{path} turns more tightly than this car can, so its turns would be full lock"
        is_described = {"car", "wheelbase", "steering_limit", "policy"} & set(given)
        refuse_if(is_described, f"bag {problem}; describe its vehicle, as with {words}")
        say(f"Bag {problem}. Taking its vehicle to have {words}")
        return car
    return {}
