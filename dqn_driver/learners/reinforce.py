"""REINFORCE (Williams 1992): a Gaussian policy on radial features, with a learnt baseline."""

import numpy as np

from dqn_driver.config import Config
from dqn_driver.learners.interface import Figures
from dqn_driver.learners.rollouts import Rollouts, advantages
from dqn_driver.learners.simple import SimpleLearner, vectors_of
from dqn_driver.learning.replay import Replay
from dqn_driver.payload import Arrays
from dqn_driver.policy.approximators import Radial


def policy_gradient(
    features: np.ndarray, weights: np.ndarray, commands: np.ndarray, gain: np.ndarray, sigma: float
) -> np.ndarray:
    """Summed over steps, for commands that were drawn around tanh(features @ weights)."""
    mean = np.tanh(features @ weights)
    return features.T @ (gain[:, None] * (commands - mean) / sigma**2 * (1 - mean**2))


class Reinforce(SimpleLearner):
    def __init__(self, config: Config, start: Arrays | None = None) -> None:
        super().__init__(config, start)
        self._rollouts = Rollouts(config.rollout_steps)
        self.arrays["baseline"] = np.zeros(len(self.arrays["linear"]))

    def update(self, replay: Replay, rng: np.random.Generator, published: int) -> Figures:
        config, weights, baseline = self.config, self.arrays["linear"], self.arrays["baseline"]
        if not (rollout := self._rollouts.take(replay, published)):
            return {}
        batch = replay.batch(rollout.slots, 1, config.gamma)
        before, after = map(Radial(self.architecture).features, vectors_of(batch))
        values = before @ baseline
        # With no decay this is the return less the baseline, which also stands in for a cut tail.
        errors = batch.returns + batch.discounts * (after @ baseline) - values
        gain = advantages(errors, batch.discounts, rollout.nexts)
        # Each feature steps by its own mean, or rare places such as corners would barely learn.
        visits = before.sum(axis=0) + 1
        gradient = policy_gradient(before, weights, batch.commands, gain, config.noise_scale)
        weights += config.learning_rate * gradient / visits[:, None]
        baseline += before.T @ gain / visits
        return {"loss": float(np.mean(gain**2)), "mean_q": float(values.mean())}
