"""Greedy drives that decide which policy is the best, and when it has the skill."""

import time
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dqn_driver.agents.steps import outcome_of
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.evaluation import Drive, Score, Threshold
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.trainer import Trainer
from dqn_driver.vehicles.world import Split, World


class Result(NamedTuple):
    policy: Policy
    score: Score
    passed: bool

    def metrics(self) -> dict[str, float]:
        return {"passed": self.passed, "rank": self.score.rank, **self.score.summary()}


def threshold_of(config: Config) -> Threshold:
    episodes, cleared = config.validation_episodes, config.stop_cleared
    if cleared:
        return Threshold(cleared / episodes, 0.0, episodes, config.skill_return, cleared)
    return Threshold(config.skill_completion, config.skill_reward, episodes, config.skill_return)


class Validator:
    """Validates on a simulator of its own, while the vehicle waits. It keeps the best policy."""

    def __init__(self, trainer: Trainer, best: Path, interrupted: Callable[[], bool]) -> None:
        self.seconds, self.under_way = 0.0, False
        self.best = Policy.load(best).notes.get("validation") if best.exists() else None
        self._trainer, self._config, self._path = trainer, trainer.config, best
        self._threshold, self._interrupted = threshold_of(trainer.config), interrupted
        self._validated_at = trainer.steps
        self._world: World | None = None

    @property
    def has_passed(self) -> bool:
        return bool(self.best and self.best["passed"])

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Result | None:
        trainer, interval = self._trainer, self._config.validation_interval
        due = trainer.steps - self._validated_at >= interval or is_last
        return self._begin() if interval and due and not trainer.is_supervised else None

    def conclude(self) -> Result | None:
        if self.best is None:
            self._trainer.policy().save(self._path)
        return None

    def close(self) -> None:
        if self._world:
            self._world.close()

    def _begin(self) -> Result | None:
        config, threshold, started = self._config, self._threshold, time.monotonic()
        self._world = self._world or vehicle_of(config.but(gui=False)).world()
        # New episodes each time: trying again and again on the same ones would flatter a policy.
        first = self._trainer.steps * threshold.episodes
        episodes = takewhile(
            lambda _: not self._interrupted(), range(first, first + threshold.episodes)
        )
        reward, pilot = self._trainer.reward, Pilot(config, self._trainer.policy().network())
        drives = self._world.drives(pilot, reward, Split.VALIDATION, episodes)
        score = reward.score(config.episode_steps).add_all(drives, until=threshold)
        self.seconds += time.monotonic() - started
        return None if self._interrupted() else self._keep(score, score.meets(threshold))

    def _keep(self, score: Score, passed: bool) -> Result:
        result, best = Result(self._trainer.policy(), score, passed), self.best
        self._validated_at, metrics = self._trainer.steps, result.metrics()
        if best is None or (passed, metrics["rank"]) > (best["passed"], best["rank"]):
            result.policy.notes["validation"] = metrics
            result.policy.save(self._path)
            self.best = metrics
        return result


class LiveValidator(Validator):
    """Turns exploration off, and scores the episodes that the vehicle then drives.

    In real time every episode is too dear to spend on judging alone, so learning goes on. The
    result is that of the last weights of the streak, which have learnt from all of it.
    """

    def watch(self, steps: np.ndarray, source: str, is_last: bool) -> Result | None:
        if not self.under_way:
            return super().watch(steps, source, is_last)
        for step in steps:
            outcome = outcome_of(step)
            if outcome.step == 0 and step["weights_version"] >= self._first_version:
                self._drives[source] = Drive()
            drive = self._drives.get(source)
            if drive is None or (drive.outcomes and drive.outcomes[0].episode != outcome.episode):
                continue
            drive.outcomes.append(outcome)
            if not outcome.ending:
                drive.steering.append(float(step["steering"]))
                continue
            self._score.add(self._drives.pop(source))
            if self._score.is_settled(self._threshold):
                self.under_way = False
                return self._keep(self._score, self._score.meets(self._threshold))
        return None

    def conclude(self) -> Result | None:
        """A run may end in mid-streak, and its latest weights may well be its best."""
        has_drives = self.under_way and self._score.drives
        return self._keep(self._score, False) if has_drives else super().conclude()

    def _begin(self) -> Result | None:
        self.under_way, self._first_version = True, self._trainer.weights_version + 1
        self._score = Score(self._config.episode_steps)
        self._drives: dict[str, Drive] = {}
        return None
