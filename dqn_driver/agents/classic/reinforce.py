"""REINFORCE (Williams 1992): a Gaussian policy on radial features, with a learnt baseline."""

import numpy as np

from dqn_driver.agents.classic.base import ClassicLearner, vectors_of
from dqn_driver.agents.learner import Metrics
from dqn_driver.agents.rollouts import Rollouts, advantages


def policy_gradient(
    features: np.ndarray, weights: np.ndarray, commands: np.ndarray, gain: np.ndarray, sigma: float
) -> np.ndarray:
    """Summed over steps, for commands that were drawn around tanh(features @ weights)."""
    mean = np.tanh(features @ weights)
    return features.T @ (gain[:, None] * (commands - mean) / sigma**2 * (1 - mean**2))


class Reinforce(ClassicLearner):
    def prepare(self) -> None:
        self._rollouts = Rollouts(self.settings.rollout_steps)
        self.arrays["baseline"] = np.zeros(len(self.arrays["linear"]))

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        settings, weights, baseline = self.settings, self.arrays["linear"], self.arrays["baseline"]
        if not (rollout := self._rollouts.take(self.replay, published)):
            return {}
        batch = self.replay.batch(rollout.slots, 1, settings.gamma)
        before, after = map(self.model.features, vectors_of(batch))
        values = before @ baseline
        # With no decay this is the return less the baseline, which also stands in for a cut tail.
        errors = batch.returns + batch.discounts * (after @ baseline) - values
        gain = advantages(errors, batch.discounts, rollout.nexts)
        # Each feature steps by its own mean, or rare places such as corners would barely learn.
        visits = before.sum(axis=0) + 1
        gradient = policy_gradient(before, weights, batch.commands, gain, settings.noise_scale)
        weights += settings.learning_rate * gradient / visits[:, None]
        baseline += before.T @ gain / visits
        return {"loss": float(np.mean(gain**2)), "mean_q": float(values.mean())}
