"""Least-squares policy iteration (Lagoudakis and Parr 2003), on radial features."""

import numpy as np

from dqn_driver.agents.classic.base import ClassicLearner, vectors_of
from dqn_driver.agents.learner import Metrics
from dqn_driver.agents.replay import Batch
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


class LSPI(ClassicLearner):
    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        settings, weights = self.settings, self.arrays["linear"]
        batch = self.replay.batch(
            self.replay.draw(settings.batch_size, rng), settings.n_steps, settings.gamma
        )
        before, after = map(self.model.features, vectors_of(batch))
        for _ in range(settings.fit_iterations):
            onward = after[:, :, None] * best_of(after @ weights, self.allowed)[:, None]
            weights[:] = lstd_q(before, onward, batch, weights.shape[1], RIDGE)
        values = (before * weights.T[batch.actions]).sum(axis=1)
        errors = batch.returns + batch.discounts * np.tensordot(onward, weights) - values
        return {"loss": float(np.mean(errors**2)), "mean_q": float(values.mean())}
