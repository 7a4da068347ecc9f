"""Wasserstein DQN with a mean and a sigma for each action."""

import math

import numpy as np
from torch import Tensor, nn

from dqn_driver.agents.deep.dqn import DQN, Rows
from dqn_driver.agents.deep.wasserstein import next_action_weights
from dqn_driver.agents.replay import Batch
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.policy.beliefs import LOG_SIGMA_RANGE, belief_in

# The made-up states in each update, and their weight beside the batch's.
MADE_UP, PRIOR_WEIGHT = 16, 0.05


def _prior_sigma(settings: LearnerSettings) -> float:
    return (settings.q_max - settings.q_min) / math.sqrt(12)


class GaussianDQN(DQN):
    @staticmethod
    def set_prior(settings: LearnerSettings, head: nn.Linear) -> None:
        """The moments of a uniform distribution from `q_min` to `q_max`."""
        low, high = settings.q_min, settings.q_max
        mean, log_sigma = head.bias.view(2, -1)
        mean.fill_((low + high) / 2)
        log_sigma.fill_(math.log(_prior_sigma(settings)))

    def next_values(
        self, target: np.ndarray, chooser: np.ndarray, allowed: np.ndarray | None
    ) -> np.ndarray:
        weights = next_action_weights(self.settings, belief_in("gaussian", chooser), allowed)
        belief = belief_in("gaussian", target)
        return (np.stack([belief.mean, belief.sigma], axis=1) * weights).sum(axis=-1)

    def targets_for(
        self, returns: np.ndarray, discounts: np.ndarray, next_values: np.ndarray
    ) -> np.ndarray:
        """A reward moves the mean, and leaves sigma alone."""
        return returns[:, None] * (1, 0) + discounts[:, None] * next_values

    def value_loss(self, taken: Tensor, targets: Tensor, slots: Tensor) -> Tensor:
        sigma = taken[:, 1].clamp(*LOG_SIGMA_RANGE).exp()
        in_mean, in_sigma = self.error(taken[:, 0], targets[:, 0]), self.error(sigma, targets[:, 1])
        return (in_mean + self.settings.sigma_weight * in_sigma).mean()

    def prior_loss(self, batch: Batch[Tensor]) -> Tensor:
        """Holds made-up states, of shuffled numbers, to the prior's sigma (Likmeta et al. 2023).

        Without it, the network takes the small sigma of what it has tried to hold everywhere.
        """
        settings, numbers = self.settings, batch.frames[:MADE_UP].flatten(1)
        order = np.random.default_rng(self.updates).permutation(numbers.shape[1])
        made_up = numbers[:, order].view_as(batch.frames[:MADE_UP])
        log_sigma = self.online.policy(made_up, batch.states[:MADE_UP])[:, 1]
        prior = log_sigma.new_tensor(_prior_sigma(settings))
        error = self.error(log_sigma.clamp(*LOG_SIGMA_RANGE).exp(), prior).mean()
        return PRIOR_WEIGHT * settings.sigma_weight * error

    def values_in(self, rows: Rows) -> Rows:
        return rows[:, :1]
