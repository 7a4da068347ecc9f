"""The Reward interface: what a step earned, and optionally expert labels for every action."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dqn_driver.core.parts import Part
from dqn_driver.core.settings import as_text
from dqn_driver.task.actions import Action
from dqn_driver.task.evaluation import SKILL, ReturnScore, Score, Threshold, UnaidedScore
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.task.response import Response
from dqn_driver.task.settings import DrivingSettings, GuideSettings, RewardSettings

# The task's reward answers a command several steps later, so the learner must look further.
FROM_REWARD = {
    "task_weight": 1.0, "normalise_rewards": True, "crash_penalty": 2.0,
    "gamma": 0.94, "n_steps": 5, "epsilon_steps": 1000, "prefill_steps": 150,
}  # fmt: skip
TAKEOVERS = "takeovers"
# At full lock the guide's arc turns this far at most, in radians.
GUIDE_TURN = 0.97


class Rewards(NamedTuple):
    """The learner's own. No reported figure uses them."""

    arrival: np.ndarray  # for reaching each step
    action: np.ndarray  # for the action taken there
    labels: np.ndarray  # how much more each action of the table would have earned


class Reward(Part):
    """The vehicle's own, as a Gymnasium environment gives it."""

    settings: DrivingSettings
    owns: tuple[type | str, ...] = (RewardSettings, "skill_return")
    score: type[Score] = ReturnScore
    skill: Threshold | None = None
    response: Response | None = None  # the car's, once it has been measured
    needs_map = False

    def earned(self, outcome: Outcome, action: Action, car: str = "") -> float:
        """For arriving at `outcome`, where `action` is taken. Each car's come in order."""
        return outcome.reward

    def new_score(self, episode_steps: int) -> Score:
        settings, slack = self.settings, 0.0
        if settings.lane_side and not settings.obstacles:  # which it must leave its lane for
            from dqn_driver.task.maps import load_map  # a car need not load Shapely

            slack = load_map(settings).width / 4 - settings.car_width / 2
        return self.score(episode_steps, lane_slack=slack, has_turns=settings.turns)

    def labels(self, steps: np.ndarray) -> np.ndarray:
        """What each step's own action is worth at once, and then each action of the table."""
        return np.zeros((len(steps), 2))

    def adapt(self, response: Response | None) -> None:
        self.response = response

    def shaped(self, steps: np.ndarray) -> Rewards:
        settings, crashed = self.settings, steps["ending"] > Ending.TIME_LIMIT
        arrival = settings.task_weight * steps["reward"] - settings.crash_penalty * crashed
        limit = settings.reward_clip or math.inf
        labels = self.labels(steps).clip(-limit, limit)
        # A guide that fades only gives labels, so that the values are those of the task.
        own = labels[:, 0] * (not settings.guide_steps)
        return Rewards(arrival.clip(-limit, limit), own, labels[:, 1:] - labels[:, :1])


class CentreLine(Reward):
    """The referee's reward for keeping to the middle of the road, with the guide's labels."""

    owns = (RewardSettings, GuideSettings, "skill_completion skill_reward")
    score = Score
    skill: Threshold | None = SKILL
    needs_map = True

    def defaults(self) -> dict[str, Any]:
        settings = self.settings
        yaw_rate = settings.target_speed * settings.full_lock
        seconds = round(min(GuideSettings.guide_seconds, GUIDE_TURN / yaw_rate), 2)
        radius = GuideSettings.guide_radius * settings.scale
        guided = {"guide_seconds": max(0.01, seconds), "guide_radius": radius}
        return (guided if settings.guide_weight else FROM_REWARD) | {
            "mirror": as_text(self._is_symmetric() and not settings.lane_side)
        }

    def _is_symmetric(self) -> bool:
        """The centre line is. A driver who is copied may not be, nor a view that is off centre."""
        settings: Any = self.settings
        margins = (
            settings.crop_left,
            settings.camera_width - settings.crop_left - settings.crop_columns,
        )
        is_centred = abs(margins[0] - margins[1]) <= settings.camera_width / 50
        is_copied = settings.imitate or settings.teacher not in ("", "scripted")
        return is_centred and not (is_copied or settings.sim_camera_left or settings.sim_camera_yaw)

    def labels(self, steps: np.ndarray) -> np.ndarray:
        return self._guide(steps) if self.settings.guide_weight else super().labels(steps)

    def adapt(self, response: Response | None) -> None:
        super().adapt(response)
        vars(self).pop("_guide", None)

    @cached_property
    def _guide(self) -> Callable[[np.ndarray], np.ndarray]:
        from dqn_driver.task.guide import Guide  # a car need not load Shapely
        from dqn_driver.task.maps import load_map

        return Guide(self.settings, load_map(self.settings), self.response)


class Takeovers(Reward):
    """The metres driven until a person has to take over. Their own driving is the example."""

    owns = ("task_weight crash_penalty",)
    score = UnaidedScore

    def defaults(self) -> dict[str, Any]:
        return {"guide_weight": 0.0, "mirror": "false"}  # they may well keep to one side
