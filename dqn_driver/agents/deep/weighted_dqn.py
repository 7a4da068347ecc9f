"""Weighted DQN (after D'Eramo et al. 2016): each action counts by how many snapshots prefer it."""

import numpy as np

from dqn_driver.agents.deep.dqn import DQN
from dqn_driver.policy.beliefs import best_of


class WeightedDQN(DQN):
    def next_values(
        self, target: np.ndarray, chooser: np.ndarray, allowed: np.ndarray | None
    ) -> np.ndarray:
        shares = best_of(target, None if allowed is None else allowed[:, None]).mean(axis=1)
        return (shares * target.mean(axis=1)).sum(axis=-1, keepdims=True)
