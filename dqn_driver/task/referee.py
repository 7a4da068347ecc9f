"""Reward and endings: the same rules for every vehicle."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from dqn_driver.task.pose import Pose
from dqn_driver.task.settings import DrivingSettings
from dqn_driver.task.things import NO_THINGS

if TYPE_CHECKING:  # nodes that only pass outcomes on need not load Shapely
    from dqn_driver.task.roads import RoadMap

# Within this many seconds of cruising from a block, a car should stand, and does so for this long.
STANDING_ROOM, STANDING_SECONDS = 2.2, 2.0
# With a brake, this share of the reward is for moving, so that a way round is worth taking.
FOR_MOVING = 0.7


class Ending(IntEnum):
    NONE = 0
    TIME_LIMIT = 1
    COLLISION = 2
    OFF_ROAD = 3
    STALLED = 4
    TERMINATED = 5  # by a Gymnasium environment's own rules
    TAKEOVER = 6
    WRONG_TURN = 7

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
    # The rest is 0 unless there are obstacles, a lane or turns.
    turn: int = 0  # what the policy is told
    junction: int = 0  # 1 near a corner or just past a junction; 2 where there is a choice
    line_gap: float = 0.0  # metres from the middle of its lane, with the corners rounded
    room: float = 0.0  # metres to go, where the road is blocked
    aim_left: float = 0.0  # the bearings of the best points ahead, for the guide
    aim_right: float = 0.0


class Referee:
    def __init__(self, settings: DrivingSettings, roads: "RoadMap") -> None:
        from dqn_driver.task.course import Course

        self._settings, self._roads = settings, roads
        self._course = Course(settings, roads) if settings.has_course else None
        self._moved_at = 0.0

    def judge(
        self,
        episode: int,
        step: int,
        seconds: float,
        pose: Pose,
        speed: float,
        collided: bool,
        things: np.ndarray = NO_THINGS,
    ) -> Outcome:
        """`things` are the obstacles about, if a simulator knows them."""
        rules, course = self._settings, self._course
        outcome = Outcome(episode, step, 0.0, 0, self._roads.distance(*pose[:2]), speed, *pose)
        if course:
            if step == 0:
                course.start(pose, np.random.default_rng([rules.seed, episode]))
            vars(outcome).update(course.guide(pose, things)._asdict())
        is_slow = speed < rules.stall_speed
        must_wait = 0 < outcome.room < STANDING_ROOM * rules.target_speed
        self._moved_at = self._moved_at if is_slow and step else seconds
        if collided:
            outcome.ending = Ending.COLLISION
        elif outcome.distance > rules.off_road_distance:
            outcome.ending = Ending.OFF_ROAD
        elif course and course.has_strayed:
            outcome.ending = Ending.WRONG_TURN
        elif is_slow and seconds > rules.stall_grace and not must_wait:
            outcome.ending = Ending.STALLED
        elif seconds > rules.episode_seconds - 1e-6 or (
            must_wait and seconds > self._moved_at + STANDING_SECONDS
        ):
            outcome.ending = Ending.TIME_LIMIT
        if step > 0 and not collided:
            outcome.reward = self._reward(outcome, must_wait)
        return outcome

    def _reward(self, outcome: Outcome, must_wait: bool) -> float:
        rules = self._settings
        gap = outcome.line_gap if rules.lane_side else outcome.distance
        centring = math.exp(-rules.reward_decay * gap) if gap <= rules.reward_distance else 0.0
        if not rules.brake:
            return centring
        pace = 1.0 if must_wait else min(1.0, outcome.speed / rules.target_speed)
        return pace * (FOR_MOVING + (1 - FOR_MOVING) * centring)
