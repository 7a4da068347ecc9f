"""Wasserstein DQN with particles: a few equally likely values for each action."""

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.agents.deep.dqn import DQN
from dqn_driver.agents.deep.wasserstein import next_action_weights
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.policy.beliefs import Particles


class ParticleDQN(DQN):
    @staticmethod
    def set_prior(settings: LearnerSettings, head: nn.Linear) -> None:
        particles = torch.linspace(settings.q_min, settings.q_max, settings.heads)
        head.bias.view(settings.heads, -1).copy_(particles[:, None])

    def next_values(
        self, target: np.ndarray, chooser: np.ndarray, allowed: np.ndarray | None
    ) -> np.ndarray:
        weights = next_action_weights(self.settings, Particles(chooser), allowed)
        return (np.sort(target, axis=1) * weights).sum(axis=-1)

    def value_loss(self, taken: Tensor, targets: Tensor, slots: Tensor) -> Tensor:
        """Rank against rank. The targets come sorted."""
        return self.error(taken.sort(dim=1).values, targets).mean()
