"""A simulator in this process, and whole episodes in one with no graph in between."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any

import numpy as np

from dqn_driver.policy.observations import Scene
from dqn_driver.task.actions import Action, ActionTable
from dqn_driver.task.evaluation import Drive
from dqn_driver.task.referee import Outcome
from dqn_driver.task.rewards import Reward
from dqn_driver.task.things import NO_THINGS


class Split(IntEnum):
    """Separate random streams, so that no start or look is shared between these uses."""

    TRAINING = 1
    VALIDATION = 2
    EVALUATION = 3

    def rng(self, seed: int, episode: int) -> np.random.Generator:
        return np.random.default_rng([self, seed, episode])


class World:
    outcome: Outcome
    things = NO_THINGS  # the obstacles in sight, which a simulator has only to draw

    def __init__(self, settings: Any) -> None:
        self.settings, self.actions = settings, ActionTable(settings)

    def reset(self, rng: np.random.Generator, episode: int = 0) -> Outcome:
        raise NotImplementedError

    def act(self, action: Action) -> Outcome:
        raise NotImplementedError

    def render(self) -> np.ndarray:
        """The camera's RGB image, or the vector that the vehicle gives instead."""
        raise NotImplementedError

    def close(self) -> None:
        pass

    def next_episode(self, episode: int) -> Outcome:
        """As a graph drives it."""
        split = Split.TRAINING if self.settings.trains else Split.EVALUATION
        return self.reset(split.rng(self.settings.seed, episode), episode)

    def drives(
        self,
        driver: Callable[[Scene], Action],
        reward: Reward,
        split: Split,
        episodes: Iterable[int],
    ) -> Iterator[Drive]:
        action: Action = 0
        for episode in episodes:
            drive = Drive()
            self.reset(split.rng(self.settings.seed, episode), episode)
            while True:
                if not (outcome := self.outcome).ending:
                    drive.steering.append(self.actions.row(action := driver(self))[0])
                outcome.reward = reward.earned(outcome, action, split.name)
                drive.outcomes.append(outcome)
                if outcome.ending:
                    break
                self.act(action)
            yield drive
