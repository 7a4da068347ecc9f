"""What the trainer needs of any learner."""

import importlib
from typing import Protocol

import numpy as np

from dqn_driver.config import Config
from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.learning.replay import Replay
from dqn_driver.payload import Arrays

Figures = dict[str, float]


class Learner(Protocol):
    def update(self, replay: Replay, rng: np.random.Generator, published: int) -> Figures:
        """Learns a little, and returns any figures to plot.

        `published` is the newest version of the weights that has gone out.
        """

    def weights(self) -> Arrays:
        """The weights to drive with."""

    def get_state(self) -> Arrays:
        """All that a resumed run needs to go on exactly as this one would."""

    def set_state(self, state: Arrays) -> None: ...


def make_learner(config: Config, start: Arrays | None = None) -> Learner:
    """Imported by name, so that a run loads only its own learner's libraries."""
    module, _, name = ALGORITHMS[config.algorithm].learner.partition(".")
    return getattr(importlib.import_module(f"dqn_driver.learners.{module}"), name)(config, start)


def nest(parts: dict[str, Arrays]) -> Arrays:
    return {f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()}


def part_of(state: Arrays, part: str) -> Arrays:
    prefix = f"{part}/"
    return {name.removeprefix(prefix): a for name, a in state.items() if name.startswith(prefix)}
