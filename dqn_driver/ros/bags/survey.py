"""A first look at bags: whether they give a reward, or only a driver to imitate."""

from itertools import islice
from typing import Any

from dqn_driver.core.errors import UserError, say
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import Bag, bag_paths
from dqn_driver.ros.bags.steps import steps_of
from dqn_driver.task.maps import load_map
from dqn_driver.training.config import Config

SURVEYED = 400
ON_MAP_SHARE = 0.8
IMITATION = {
    "imitate": True,
    "conservative_weight": 1.0,
    "surprise_exponent": 0.0,
    "command_history": 0,
}


def survey(config: Config, map_is_given: bool) -> dict[str, Any]:
    """Reads the start of each bag, and returns the defaults that suit learning from them."""
    roads = load_map(config)
    for path in bag_paths(config.bag):
        frames = BagFrames(Bag(path), config)
        if not (first := next(steps_of(frames, config), None)) and config.imitate:
            raise UserError(f"bag {path} has no frame with a command that drives forwards")
        if config.imitate:
            continue
        if first and first[0]:  # its own transitions
            step = first[1][-1]
            if abs(roads.distance(step["x"], step["y"]) - step["distance"]) > 0.01:
                raise UserError(f"bag {path} was recorded on another map; name that one with map:=")
            continue
        fixes = [
            f.fix for f in islice(frames.as_sampled(None, frames.odom_topic()), SURVEYED) if f.fix
        ]
        on_map = sum(roads.distance(*fix.pose[:2]) <= config.off_road_distance for fix in fixes)
        if fixes and on_map >= ON_MAP_SHARE * len(fixes):
            continue
        problem = (
            "its odometry is mostly off the map's roads"
            if fixes
            else "it has no odometry in step with its camera"
        )
        if map_is_given or config.go_live:
            raise UserError(
                f"bag {path} gives no reward: {problem}; check map:=, or train on it alone "
                "with imitate:=true"
            )
        say(f"Bag {path} gives no reward: {problem}. Imitating its driver instead.")
        return IMITATION
    return IMITATION if config.imitate else {}
