"""Choosing other than greedily, while learning."""

from typing import Any

import numpy as np

from dqn_driver.policy.beliefs import Belief, masked, value_of_information


class Explorer:
    def __init__(self, settings: Any) -> None:
        self._settings = settings
        self.reseed(0)
        self.new_episode()

    def reseed(self, weights_version: int) -> None:
        """Seeded by version, so that exploration has no state for a checkpoint to carry."""
        self._rng = np.random.default_rng(
            [self._settings.seed, self._settings.first_episode, weights_version]
        )

    def new_episode(self) -> None:
        self._head = int(self._rng.integers(self._settings.heads))
        self._held = self._steps_held = 0
        self._noise: np.ndarray | float = 0.0

    def wanders(self, epsilon: float) -> bool:
        return self._steps_held > 0 or self._rng.random() < epsilon * self._settings.epsilon_scale

    def any_action(self, count: int, allowed: np.ndarray | None) -> int:
        """Holding it moves a car far enough for the reward to tell it from the others."""
        if self._steps_held and (allowed is None or allowed[self._held]):
            self._steps_held -= 1
        else:
            self._held = int(masked(self._rng.random(count), allowed).argmax())
            hold = self._settings.epsilon_hold
            self._steps_held = int(self._rng.integers(hold)) if hold > 1 else 0
        return self._held

    def any_command(self, size: int) -> np.ndarray:
        return self._rng.uniform(-1, 1, size)

    def action(
        self, rows: np.ndarray, belief: Belief | None, greedy: int, allowed: np.ndarray | None
    ) -> int:
        kind = self._settings.exploration
        if kind == "episode_head":
            scores = rows[self._head]
        elif kind == "softmax":
            scores = rows[0] + self._rng.gumbel(size=rows.shape[1])
        elif kind == "epsilon" or belief is None:
            return greedy
        elif kind == "posterior":
            scores = belief.draw(self._rng)
        elif kind == "ucb":
            scores = belief.upper(self._settings.confidence)
        else:
            scores = belief.mean + value_of_information(belief, allowed)
        return int(masked(scores, allowed).argmax())

    def command(self, greedy: np.ndarray) -> np.ndarray:
        """Ornstein-Uhlenbeck noise, which is plain Gaussian noise when uncorrelated."""
        kept, scale = self._settings.noise_correlation, self._settings.noise_scale
        fresh = self._rng.normal(0, scale * (1 - kept**2) ** 0.5, len(greedy))
        self._noise = kept * self._noise + fresh
        return greedy + self._noise
