"""The Learner interface: what the trainer needs of any learner."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from dqn_driver.agents.replay import Replay
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.core.formats import Arrays

Metrics = dict[str, float]


class Learner(ABC):
    # A user's class may add groups of settings, and change any defaults.
    owns: ClassVar[tuple[type, ...]] = ()
    defaults: ClassVar[dict[str, Any]] = {}

    @classmethod
    @abstractmethod
    def build(cls, settings: LearnerSettings, replay: Replay, start: Arrays | None) -> "Learner":
        """Makes what the learner is handed. `start` holds the weights of a policy to go on from."""

    @abstractmethod
    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        """Learns a little, and returns any metrics to plot.

        `published` is the newest version of the weights that has gone out.
        """

    @abstractmethod
    def weights(self) -> Arrays:
        """The weights to drive with."""

    def exploring_weights(self) -> Arrays:
        """The weights to gather steps with."""
        return self.weights()

    @abstractmethod
    def get_state(self) -> Arrays:
        """All that a resumed run needs to go on exactly as this one would."""

    @abstractmethod
    def set_state(self, state: Arrays) -> None: ...


def nest(parts: dict[str, Arrays]) -> Arrays:
    return {f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()}


def part_of(state: Arrays, part: str) -> Arrays:
    prefix = f"{part}/"
    return {name.removeprefix(prefix): a for name, a in state.items() if name.startswith(prefix)}
