"""Drivers that a policy can learn from. Each is given the camera's image, or else the pose."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.policy.actor import Advice
from dqn_driver.policy.file import Policy, policy_path
from dqn_driver.policy.observations import Lane
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.maps import load_map
from dqn_driver.task.pose import Pose, was_moved
from dqn_driver.task.scripted import ScriptedDriver


class ScriptedTeacher:
    needs_camera = False

    def __init__(self, settings: Any) -> None:
        rng = np.random.default_rng([settings.seed, settings.first_episode])
        self._driver, self._settings = ScriptedDriver(load_map(settings), settings, rng), settings
        self._last = Pose(math.inf, math.inf, 0.0)

    def advise(self, pose: Any, speed: float, position: int) -> Advice | None:
        if position == 0 or was_moved(self._last, pose, 2 * speed * self._settings.period):
            self._driver.start(pose)
        self._last = pose
        return Advice(self._driver.steer(pose, speed), self._settings.target_speed)


class PolicyTeacher:
    """Any saved policy, with its own preprocessing and actions."""

    def __init__(self, settings: Any) -> None:
        policy = Policy.load(policy_path(settings.teacher))
        own = settings.but(**asdict(policy.settings))
        refuse_if(
            own.action_size, f"the teacher {settings.teacher} is for Gymnasium, not for a car"
        )
        if own.period != settings.period:
            raise UserError(f"the teacher decides every {own.period} s; match period:=")
        self._pilot, self._lane = Pilot(own, policy.network()), Lane(own)
        self.needs_camera = self._pilot.observation.is_image

    def advise(self, seen: Any, speed: float, position: int) -> Advice | None:
        if position == 0:
            self._pilot.reset()
        if (seen := seen if self.needs_camera else self._lane.sensor(seen)) is None:
            return None
        decision = self._pilot.act(seen, speed)
        return Advice(decision.steering, decision.target_speed)


def teacher_of(settings: Any) -> ScriptedTeacher | PolicyTeacher:
    return (ScriptedTeacher if settings.teacher == "scripted" else PolicyTeacher)(settings)
