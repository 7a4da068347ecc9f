"""Least-squares policy iteration (Lagoudakis and Parr 2003), on radial features."""

import numpy as np

from dqn_driver.learners.interface import Figures
from dqn_driver.learners.simple import SimpleLearner, vectors_of
from dqn_driver.learning.replay import Batch, Replay
from dqn_driver.policy.approximators import Radial
from dqn_driver.policy.beliefs import best_of

RIDGE = 0.05


def lstd_q(
    features: np.ndarray, onward: np.ndarray, batch: Batch[np.ndarray], actions: int, ridge: float
) -> np.ndarray:
    """The weights, by feature and action, at the fixed point of the Bellman equation.

    `onward` holds the next state's features in the column of the action that is taken there.
    """
    size = features.shape[1]
    matrix, sums = np.zeros((size, actions, size, actions)), np.zeros((size, actions))
    for action in range(actions):
        rows = batch.actions == action
        taken = features[rows]
        matrix[:, action] = -np.tensordot(taken * batch.discounts[rows, None], onward[rows], (0, 0))
        matrix[:, action, :, action] += taken.T @ taken
        sums[:, action] = taken.T @ batch.returns[rows]
    square = matrix.reshape(sums.size, -1) + ridge * np.eye(sums.size)
    return np.linalg.solve(square, sums.ravel()).reshape(sums.shape)


class LSPI(SimpleLearner):
    def update(self, replay: Replay, rng: np.random.Generator, published: int) -> Figures:
        config, weights = self.config, self.arrays["linear"]
        batch = replay.batch(replay.draw(config.batch_size, rng), config.n_steps, config.gamma)
        before, after = map(Radial(self.architecture).features, vectors_of(batch))
        for _ in range(config.fit_iterations):
            onward = after[:, :, None] * best_of(after @ weights, self.allowed)[:, None]
            weights[:] = lstd_q(before, onward, batch, weights.shape[1], RIDGE)
        values = (before * weights.T[batch.actions]).sum(axis=1)
        errors = batch.returns + batch.discounts * np.tensordot(onward, weights) - values
        return {"loss": float(np.mean(errors**2)), "mean_q": float(values.mean())}
