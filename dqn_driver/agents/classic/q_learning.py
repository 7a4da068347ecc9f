"""Tabular Q-learning: plain, double (van Hasselt 2010) and weighted (D'Eramo et al. 2016)."""

import numpy as np

from dqn_driver.agents.classic.base import TableLearner, TargetSpread, Transition
from dqn_driver.policy.beliefs import Gaussians, masked

UNKNOWN_VARIANCE, LEAST_VARIANCE = 1e10, 1e-10


class QLearning(TableLearner):
    def prepare(self) -> None:
        super().prepare()
        self.q, self._visits = self.table("linear"), self.table("visits")

    def next_value(self, cell: int) -> float:
        return float(masked(self.q[cell], self.allowed).max())

    def note(self, at: tuple[int, int], target: float, rate: float) -> None:
        """Hears of each update."""

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        at = (step.tiles[0], step.action)
        value, target = (
            self.q[at],
            step.reward + step.discount * self.next_value(step.next_tiles[0]),
        )
        rate = self.rate(self._visits, at)
        self.q[at] += rate * (target - value)
        self.note(at, target, rate)
        return value, target


class WeightedQLearning(QLearning):
    """Each next action counts by the chance that it is the best."""

    def prepare(self) -> None:
        super().prepare()
        self._spread = TargetSpread(self)

    def next_value(self, cell: int) -> float:
        sigma = np.sqrt(self._spread.variance(cell, UNKNOWN_VARIANCE) + LEAST_VARIANCE)
        return float(Gaussians(self.q[cell], sigma).chance_best(self.allowed) @ self.q[cell])

    def note(self, at: tuple[int, int], target: float, rate: float) -> None:
        self._spread.add(at, target, rate)


class DoubleQLearning(TableLearner):
    """One of two tables picks the next action, and the other values it. Their mean drives."""

    def prepare(self) -> None:
        super().prepare()
        self.q = self.table("linear")
        self.halves = [(self.table(f"q_{n}"), self.table(f"visits_{n}")) for n in "ab"]
        for half, _ in self.halves:
            half[:] = self.q

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        side, at, cell = rng.integers(2), (step.tiles[0], step.action), step.next_tiles[0]
        (own, visits), (other, _) = self.halves[side], self.halves[1 - side]
        scores = masked(own[cell], self.allowed)
        best = rng.choice(np.flatnonzero(scores == scores.max()))
        value, target = own[at], step.reward + step.discount * other[cell, best]
        own[at] += self.rate(visits, at) * (target - value)
        self.q[at] = (own[at] + other[at]) / 2
        return value, target
