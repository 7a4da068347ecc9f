"""Choosing other than greedily, while learning."""

import numpy as np

from dqn_driver.config import Config
from dqn_driver.policy.beliefs import belief_in, masked, value_of_information


class Explorer:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.reseed(0)
        self.new_episode()

    def reseed(self, weights_version: int) -> None:
        """Seeded by version, so that exploration has no state for a checkpoint to carry."""
        config = self._config
        self._rng = np.random.default_rng([config.seed, config.first_episode, weights_version])

    def new_episode(self) -> None:
        self._head = int(self._rng.integers(self._config.heads))
        self._noise: np.ndarray | float = 0.0

    def wanders(self, epsilon: float) -> bool:
        return self._rng.random() < epsilon * self._config.epsilon_scale

    def any_action(self, count: int, allowed: np.ndarray | None) -> int:
        return int(masked(self._rng.random(count), allowed).argmax())

    def any_command(self, size: int) -> np.ndarray:
        return self._rng.uniform(-1, 1, size)

    def action(self, rows: np.ndarray, greedy: int, allowed: np.ndarray | None) -> int:
        config, kind = self._config, self._config.exploration
        if kind == "epsilon":
            return greedy
        if kind == "episode_head":
            scores = rows[self._head]
        elif kind == "softmax":
            scores = rows[0] + self._rng.gumbel(size=rows.shape[1])
        else:
            belief = belief_in(config.head, rows)
            if kind == "posterior":
                scores = belief.draw(self._rng)
            elif kind == "ucb":
                scores = belief.upper(config.confidence)
            else:
                scores = belief.mean + value_of_information(belief, allowed)
        return int(masked(scores, allowed).argmax())

    def command(self, greedy: np.ndarray) -> np.ndarray:
        """Ornstein-Uhlenbeck noise, which is plain Gaussian noise when uncorrelated."""
        kept, scale = self._config.noise_correlation, self._config.noise_scale
        fresh = self._rng.normal(0, scale * (1 - kept**2) ** 0.5, len(greedy))
        self._noise = kept * self._noise + fresh
        return greedy + self._noise
