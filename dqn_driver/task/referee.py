"""Reward and endings: the same rules for every vehicle."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from dqn_driver.task.pose import Pose
from dqn_driver.task.settings import TaskSettings

if TYPE_CHECKING:  # nodes that only pass outcomes on need not load Shapely
    from dqn_driver.task.roads import RoadMap


class Ending(IntEnum):
    NONE = 0
    TIME_LIMIT = 1
    COLLISION = 2
    OFF_ROAD = 3
    STALLED = 4
    TERMINATED = 5  # by a Gymnasium environment's own rules
    TAKEOVER = 6

    @property
    def is_terminal(self) -> bool:
        """A time limit only truncates: the road ahead was still worth something."""
        return self > Ending.TIME_LIMIT


@dataclass
class Outcome:
    """How things stand at one frame. `reward` is for the step that led here."""

    episode: int = 0
    step: int = 0
    reward: float = 0.0
    ending: int = Ending.NONE
    distance: float = 0.0
    speed: float = 0.0
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0


class Referee:
    def __init__(self, settings: TaskSettings, roads: "RoadMap") -> None:
        self._settings = settings
        self._roads = roads

    def judge(
        self, episode: int, step: int, seconds: float, pose: Pose, speed: float, collided: bool
    ) -> Outcome:
        rules = self._settings
        distance = self._roads.distance(pose.x, pose.y)
        if collided:
            ending = Ending.COLLISION
        elif distance > rules.off_road_distance:
            ending = Ending.OFF_ROAD
        elif speed < rules.stall_speed and seconds > rules.stall_grace:
            ending = Ending.STALLED
        else:
            ending = Ending.TIME_LIMIT if seconds > rules.episode_seconds - 1e-6 else Ending.NONE
        earns = step > 0 and not collided and distance <= rules.reward_distance
        reward = math.exp(-rules.reward_decay * distance) if earns else 0.0
        return Outcome(episode, step, reward, ending, distance, speed, *pose)
