"""Wasserstein DQN with particles: a few equally likely values for each action."""

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.learners.dqn import DQN
from dqn_driver.learners.wasserstein import next_action_weights
from dqn_driver.policy.beliefs import Particles


class ParticleDQN(DQN):
    def set_prior(self, head: nn.Linear) -> None:
        config = self.config
        particles = torch.linspace(config.q_min, config.q_max, config.heads)
        head.bias.view(config.heads, -1).copy_(particles[:, None])

    def next_values(
        self, target: np.ndarray, chooser: np.ndarray, allowed: np.ndarray | None
    ) -> np.ndarray:
        weights = next_action_weights(self.config, Particles(chooser), allowed)
        return (np.sort(target, axis=1) * weights).sum(axis=-1)

    def value_loss(self, taken: Tensor, targets: Tensor, slots: Tensor) -> Tensor:
        """Rank against rank. The targets come sorted."""
        return self.error(taken.sort(dim=1).values, targets).mean()
