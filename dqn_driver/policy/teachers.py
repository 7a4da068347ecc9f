"""Drivers that a policy can learn from."""

import math
from pathlib import Path

import numpy as np

from dqn_driver.config import Config
from dqn_driver.errors import UserError
from dqn_driver.perception.preprocess import shrink
from dqn_driver.perception.stacker import FrameStacker
from dqn_driver.policy.actor import Actor, Advice
from dqn_driver.policy.loading import load_runnable
from dqn_driver.task.lane import LaneSensor
from dqn_driver.task.maps import load_map
from dqn_driver.task.pose import Pose, was_moved
from dqn_driver.task.scripted import ScriptedDriver


class ScriptedTeacher:
    def __init__(self, config: Config) -> None:
        rng = np.random.default_rng([config.seed, config.first_episode])
        self._driver, self._config = ScriptedDriver(load_map(config), config, rng), config
        self._last = Pose(math.inf, math.inf, 0.0)

    def from_pose(self, pose: Pose, speed: float, position: int) -> Advice | None:
        if position == 0 or was_moved(self._last, pose, 2 * speed * self._config.period):
            self._driver.start(pose)
        self._last = pose
        return Advice(self._driver.steer(pose, speed), self._config.target_speed)


class PolicyTeacher:
    """Any saved policy, with its own preprocessing and actions."""

    def __init__(self, config: Config) -> None:
        self._settings, network = load_runnable(Path(config.teacher))
        if self._settings.action_size:
            raise UserError(f"the teacher {config.teacher} is for Gymnasium, not for a car")
        if self._settings.period != config.period:
            raise UserError(f"the teacher decides every {self._settings.period} s; match period:=")
        self.needs_camera = self._settings.observation == "camera"
        self._actor, self._stacker = Actor(self._settings, network), FrameStacker(self._settings)
        self._lane = None if self.needs_camera else LaneSensor(self._settings, load_map(config))

    def from_pose(self, pose: Pose, speed: float, position: int) -> Advice | None:
        state = self._lane(pose) if self._lane else None
        return None if state is None else self._advise(state, speed, position)

    def from_image(self, image: np.ndarray, order: str, speed: float, position: int) -> Advice:
        return self._advise(shrink(self._settings, image, order), speed, position)

    def _advise(self, frame: np.ndarray, speed: float, position: int) -> Advice:
        decision = self._actor.decide(self._stacker.push(frame, position), speed)
        return Advice(decision.steering, decision.target_speed)
