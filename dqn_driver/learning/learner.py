"""What the trainer needs of any learner."""

from typing import Protocol

import numpy as np

from dqn_driver.learning.replay import Replay
from dqn_driver.payload import Arrays


class Learner(Protocol):
    def update(self, replay: Replay, rng: np.random.Generator) -> dict[str, float]:
        """Learns from one batch, and returns figures to plot."""

    def weights(self) -> Arrays:
        """The weights to drive with."""

    def get_state(self) -> Arrays:
        """All that a resumed run needs to go on exactly as this one would."""

    def set_state(self, state: Arrays) -> None: ...


def nest(parts: dict[str, Arrays]) -> Arrays:
    return {f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()}


def part_of(state: Arrays, part: str) -> Arrays:
    prefix = f"{part}/"
    return {name.removeprefix(prefix): a for name, a in state.items() if name.startswith(prefix)}
