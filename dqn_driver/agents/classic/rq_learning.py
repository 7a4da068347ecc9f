"""RQ-learning (Tateo et al. 2017): the reward and the next value are learnt at their own rates."""

import numpy as np

from dqn_driver.agents.classic.base import TableLearner, TargetSpread, Transition
from dqn_driver.policy.beliefs import masked

UNKNOWN_VARIANCE = 1e18


class RQLearning(TableLearner):
    def prepare(self) -> None:
        super().prepare()
        self.q, self._visits = self.table("linear"), self.table("visits")
        self._reward, self._next = self.table("reward"), self.table("next")
        self._spread = TargetSpread(self)

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        settings, at = self.settings, (step.tiles[0], step.action)
        value, onward = self.q[at], masked(self.q[step.next_tiles[0]], self.allowed).max()
        self._reward[at] += self.rate(self._visits, at) * (step.reward - self._reward[at])
        if step.discount:
            # The less settled the next value is, the sooner it is replaced.
            variance = self._spread.variance(at[0], UNKNOWN_VARIANCE)[step.action]
            rate = max(settings.learning_rate, variance / (variance + settings.variance_tolerance))
            self._next[at] += rate * (onward - self._next[at])
            self._spread.add(at, onward, rate)
        self.q[at] = self._reward[at] + settings.gamma * self._next[at]
        return value, step.reward + step.discount * onward
