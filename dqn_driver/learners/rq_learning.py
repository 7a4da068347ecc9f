"""RQ-learning (Tateo et al. 2017): the reward and the next value are learnt at their own rates."""

import numpy as np

from dqn_driver.config import Config
from dqn_driver.learners.simple import TableLearner, TargetSpread, Transition
from dqn_driver.payload import Arrays
from dqn_driver.policy.beliefs import masked

UNKNOWN_VARIANCE = 1e18


class RQLearning(TableLearner):
    def __init__(self, config: Config, start: Arrays | None = None) -> None:
        super().__init__(config, start)
        self.q, self._visits = self.table("linear"), self.table("visits")
        self._reward, self._next = self.table("reward"), self.table("next")
        self._spread = TargetSpread(self)

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        config, at = self.config, (step.tiles[0], step.action)
        value, onward = self.q[at], masked(self.q[step.next_tiles[0]], self.allowed).max()
        self._reward[at] += self.rate(self._visits, at) * (step.reward - self._reward[at])
        if step.discount:
            # The less settled the next value is, the sooner it is replaced.
            variance = self._spread.variance(at[0], UNKNOWN_VARIANCE)[step.action]
            rate = max(config.learning_rate, variance / (variance + config.variance_tolerance))
            self._next[at] += rate * (onward - self._next[at])
            self._spread.add(at, onward, rate)
        self.q[at] = self._reward[at] + config.gamma * self._next[at]
        return value, step.reward + step.discount * onward
