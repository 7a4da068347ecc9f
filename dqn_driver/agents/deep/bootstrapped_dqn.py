"""Bootstrapped DQN (Osband et al. 2016): many heads, each learning from its own share of steps."""

from functools import cached_property

import numpy as np
from torch import Tensor, nn

from dqn_driver.agents.deep.dqn import DQN
from dqn_driver.agents.settings import LearnerSettings

# A step's mask is looked up by its slot, so it stays the same without being stored.
MASKS = 65_537
# Heads that start far apart still disagree about states that none has seen.
HEAD_SPREAD = 3.0


class BootstrappedDQN(DQN):
    @cached_property
    def masks(self) -> Tensor:
        draws = np.random.default_rng(self.settings.seed).random((MASKS, self.settings.heads))
        return self.tensor(draws < self.settings.mask_share)

    @staticmethod
    def set_prior(settings: LearnerSettings, head: nn.Linear) -> None:
        head.weight.mul_(HEAD_SPREAD)

    def value_loss(self, taken: Tensor, targets: Tensor, slots: Tensor) -> Tensor:
        """The mean over heads divides the trunk's gradient by their number."""
        return (self.error(taken, targets) * self.masks[slots % MASKS]).mean()
