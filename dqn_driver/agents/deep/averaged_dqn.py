"""Averaged DQN (Anschel et al. 2017): the target is the mean of the last few target networks."""

import numpy as np

from dqn_driver.agents.deep.dqn import DQN


class AveragedDQN(DQN):
    def next_values(
        self, target: np.ndarray, chooser: np.ndarray, allowed: np.ndarray | None
    ) -> np.ndarray:
        target, chooser = (rows.mean(axis=1, keepdims=True) for rows in (target, chooser))
        return super().next_values(target, chooser, allowed)
