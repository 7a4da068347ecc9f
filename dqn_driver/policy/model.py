"""The Model interface: from an observation to a head's outputs, without torch."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from dqn_driver.core.errors import refuse_if
from dqn_driver.core.formats import Arrays
from dqn_driver.core.parts import Part
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.task.actions import ActionTable

MAX_WEIGHTS = 16_000_000
Inference = Callable[[np.ndarray, np.ndarray], np.ndarray]
Shapes = dict[str, tuple[int, ...]]


class Model(Part):
    """The head gives `rows` of `columns`: one row of values, one for each vote or particle, or a
    mean and a log sigma. Any memory ends both the state and the output."""

    settings: PolicySettings
    is_network = False

    def __init__(self, settings: PolicySettings) -> None:
        super().__init__(settings)
        many = settings.head in ("votes", "particles")
        self.rows = settings.heads if many else 2 if settings.head == "gaussian" else 1
        self.memory_size = 2 * settings.memory_units
        self.inputs = settings.command_history + settings.turns + settings.speed_input
        self.state_size = self.inputs + self.memory_size

    @cached_property
    def columns(self) -> int:
        table = ActionTable(self.settings)
        return table.command_size or len(table)

    @property
    def weight_count(self) -> int:
        return sum(map(math.prod, self.weight_shapes().values()))

    def weight_shapes(self) -> Shapes:
        raise NotImplementedError

    def inference(self, weights: Arrays) -> Inference:
        """A function from one stack of frames and one state to the flat outputs."""
        raise NotImplementedError

    def check(self) -> None:
        count = self.weight_count
        refuse_if(
            count > MAX_WEIGHTS, f"the model has {count:,} weights; the limit is {MAX_WEIGHTS:,}"
        )

    def fits(self, weights: Arrays) -> bool:
        return {name: array.shape for name, array in weights.items()} == self.weight_shapes()
