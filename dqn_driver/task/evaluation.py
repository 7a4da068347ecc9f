"""Scoring drives, and deciding whether they show the skill."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dqn_driver.task.referee import Ending, Outcome


class Threshold(NamedTuple):
    completion: float
    mean_reward: float
    episodes: int
    mean_return: float = math.inf  # for tasks with a reward of their own
    cleared: int = 0  # if not 0, this many episodes must each reach that return


SKILL = Threshold(completion=0.9, mean_reward=0.7, episodes=100)
# Drives that are this many threshold errors short of the reward are not worth finishing.
HOPELESS = 3.0
TYPICAL_REWARD_SPREAD = 0.06
LUCK = 0.2
# Of steps in lane, of turns taken, and of stops at blocked roads.
LEAST_SHARE = 0.95


@dataclass
class Drive:
    """One episode."""

    outcomes: list[Outcome] = field(default_factory=list)
    steering: list[float] = field(default_factory=list)

    @property
    def completed(self) -> bool:
        return self.outcomes[-1].ending == Ending.TIME_LIMIT

    @property
    def total_reward(self) -> float:
        return sum(outcome.reward for outcome in self.outcomes)


@dataclass
class Score:
    episode_steps: int
    drives: int = 0
    completed: int = 0
    total_reward: float = 0.0
    total_steering_change: float = 0.0
    steps: int = 0
    metres: float = 0.0
    open_drives: int = 0  # those that did not end at a blocked road, whose metres are counted
    returns: list[float] = field(default_factory=list)
    lane_slack: float = 0.0  # how far from its middle a car is still wholly in its lane, if any
    has_turns: bool = False
    # Of each share that a task may have, how many went right, and how many there were.
    rights: Counter[str] = field(default_factory=Counter)
    chances: Counter[str] = field(default_factory=Counter)

    def add_all(self, drives: Iterable[Drive]) -> "Score":
        for drive in drives:
            self.add(drive)
        return self

    def add(self, drive: Drive) -> None:
        path = np.array([complex(outcome.x, outcome.y) for outcome in drive.outcomes])
        self.drives += 1
        self.returns.append(drive.total_reward)
        self.completed += drive.completed
        scale = self._scale(drive)
        self.total_reward += drive.total_reward * scale
        self.total_steering_change += float(np.abs(np.diff(drive.steering, prepend=0)).sum())
        self.steps += round(len(drive.steering) * scale)
        if not drive.outcomes[-1].room:
            self.metres += float(np.abs(np.diff(path)).sum())
            self.open_drives += 1
        for name, results in self._results(drive).items():
            self.rights[name] += sum(results)
            self.chances[name] += len(results)

    def _results(self, drive: Drive) -> dict[str, list[bool]]:
        outcomes, last = drive.outcomes, drive.outcomes[-1]
        between = [o for o in outcomes if not o.junction] if self.lane_slack else []
        passed = [True for a, b in pairwise(outcomes) if a.junction == 2 != b.junction]
        if last.ending == Ending.WRONG_TURN and last.junction != 2:
            passed = passed[:-1]
        has_missed = last.ending == Ending.WRONG_TURN or (
            last.junction == 2 and not drive.completed
        )
        waits = [drive.completed] * bool(last.room and not (drive.completed and last.speed > 0.1))
        return {
            "lane_keeping": [o.line_gap <= self.lane_slack for o in between],
            "turns_taken": passed + [False] * has_missed if self.has_turns else [],
            "stopped_short": waits,
        }

    @property
    def shares(self) -> dict[str, float]:
        return {name: self.rights[name] / count for name, count in self.chances.items() if count}

    @property
    def completion(self) -> float:
        return self.completed / self.drives

    @property
    def mean_reward(self) -> float:
        """Per step of a full episode, so that ending early earns nothing for the rest."""
        return self.total_reward / self.drives / self.episode_steps

    @property
    def rank(self) -> float:
        """Marked down for having few episodes, which may have been lucky."""
        return self.mean_reward - LUCK / self.drives**0.5

    def _scale(self, drive: Drive) -> float:
        # A camera that is slower or quicker than the period gives a full episode other lengths.
        return self.episode_steps / len(drive.steering) if drive.completed else 1

    def meets(self, threshold: Threshold) -> bool:
        enough = self.drives >= threshold.episodes and self.completion >= threshold.completion
        enough &= min(self.shares.values(), default=1) >= LEAST_SHARE
        return enough and self.mean_reward >= threshold.mean_reward

    def is_settled(self, threshold: Threshold) -> bool:
        """Whether further drives are very unlikely to change the result."""
        failures, allowed = self.drives - self.completed, 1 - threshold.completion
        expected = allowed * self.drives
        margin = HOPELESS * TYPICAL_REWARD_SPREAD / self.drives**0.5
        lasting_reward = self.total_reward / max(self.steps, 1)
        return (
            self.drives >= threshold.episodes
            or failures > allowed * threshold.episodes + 1e-9
            or failures > expected + HOPELESS * expected**0.5 + 1
            or lasting_reward < threshold.mean_reward - margin
        )

    @staticmethod
    def in_words(summary: Mapping[str, float]) -> str:
        complete, earned = summary["completion"], summary["mean_return"]
        return f"best validation {complete:.0%} complete, return {earned:.0f}"

    def summary(self) -> dict[str, float]:
        return {
            "episodes": self.drives,
            "completion": self.completion,
            "mean_reward": self.mean_reward,
            "mean_return": self.total_reward / self.drives,
            "steering_change": self.total_steering_change / max(self.steps, 1),
            "mean_metres": self.metres / max(self.open_drives, 1),
            **self.shares,
        }


class ReturnScore(Score):
    """For a Gymnasium environment, where only the return counts."""

    @property
    def mean_reward(self) -> float:
        return self.total_reward / self.steps

    @property
    def rank(self) -> float:
        return self.total_reward / self.drives

    def _scale(self, drive: Drive) -> float:
        return 1

    def meets(self, threshold: Threshold) -> bool:
        if threshold.cleared:
            return (
                sum(total >= threshold.mean_return for total in self.returns) >= threshold.cleared
            )
        return self.rank >= threshold.mean_return

    def is_settled(self, threshold: Threshold) -> bool:
        return self.drives >= threshold.episodes

    @staticmethod
    def in_words(summary: Mapping[str, float]) -> str:
        return f"best validation return {summary['mean_return']:.0f}"


@dataclass
class UnaidedScore(Score):
    """How long the policy has driven since a person was last needed."""

    takeovers: int = 0
    seconds: float = 0.0

    @property
    def rank(self) -> float:
        """The latest policy has seen every lesson, so it is taken for the best."""
        return self.steps

    def summary(self) -> dict[str, float]:
        return {"takeovers": self.takeovers, "unaided_seconds": self.seconds}

    @staticmethod
    def in_words(summary: Mapping[str, float]) -> str:
        return f"takeovers {summary['takeovers']}, unaided for {summary['unaided_seconds']:.0f} s"
