"""Greedy drives that decide which policy is the best, and when it has the skill."""

import time
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from dqn_driver.config import Config
from dqn_driver.learning.steps import outcome_of
from dqn_driver.learning.training import Training
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.sim.drives import World, drive_episodes, make_world
from dqn_driver.sim.simulator import Split
from dqn_driver.task.evaluation import Drive, Score, Standard, score_drives


class Verdict(NamedTuple):
    policy: Policy
    score: Score
    passed: bool

    def figures(self) -> dict[str, float]:
        return {"passed": self.passed, "rank": self.score.rank, **self.score.summary()}


def standard_of(config: Config) -> Standard:
    episodes, cleared = config.validation_episodes, config.stop_cleared
    if cleared:
        return Standard(cleared / episodes, 0.0, episodes, config.skill_return, cleared)
    return Standard(config.skill_completion, config.skill_reward, episodes, config.skill_return)


class SimulatorValidation:
    """Drives on a simulator of its own, while the lock-step graph waits."""

    under_way = False

    def __init__(self, config: Config, interrupted: Callable[[], bool]) -> None:
        self.seconds = 0.0
        self._config = config
        self._interrupted = interrupted
        self._simulator: World | None = None

    def begin(self, training: Training) -> Verdict | None:
        started, standard, policy = time.monotonic(), standard_of(self._config), training.policy()
        self._simulator = simulator = self._simulator or make_world(self._config)
        # New episodes each time: trying again and again on the same ones would flatter a policy.
        first = training.steps * standard.episodes
        episodes = takewhile(
            lambda _: not self._interrupted(), range(first, first + standard.episodes)
        )
        pilot = Pilot(policy.settings, policy.network())
        drives = drive_episodes(simulator, pilot, Split.VALIDATION, self._config.seed, episodes)
        score = score_drives(drives, self._config, until=standard)
        self.seconds += time.monotonic() - started
        return None if self._interrupted() else Verdict(policy, score, score.meets(standard))

    def watch(self, steps: np.ndarray, source: str, training: Training) -> Verdict | None:
        return None

    def so_far(self, training: Training) -> Verdict | None:
        return None


class LiveValidation:
    """Turns exploration off, and scores the episodes that the vehicle then drives.

    In real time every episode is too dear to spend on judging alone, so learning goes on. The
    verdict is on the last weights of the streak, which have learnt from all of it.
    """

    def __init__(self, config: Config) -> None:
        self.seconds = 0.0
        self.under_way = False
        self._config = config

    def begin(self, training: Training) -> Verdict | None:
        self.under_way = True
        self._first_version = training.weights_version + 1
        self._score = Score(self._config.episode_steps)
        self._drives: dict[str, Drive] = {}
        return None

    def watch(self, steps: np.ndarray, source: str, training: Training) -> Verdict | None:
        standard = standard_of(self._config)
        for step in steps if self.under_way else ():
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
            if self._score.is_settled(standard):
                self.under_way = False
                return Verdict(training.policy(), self._score, self._score.meets(standard))
        return None

    def so_far(self, training: Training) -> Verdict | None:
        """For a run that ends in mid-streak, whose latest weights may well be its best."""
        return (
            Verdict(training.policy(), self._score, False)
            if self.under_way and self._score.drives
            else None
        )
