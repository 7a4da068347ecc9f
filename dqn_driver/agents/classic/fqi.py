"""Fitted Q-iteration on extra trees (Ernst et al. 2005), plain or boosted (Tosatto et al. 2017)."""

from typing import Any

import numpy as np
from sklearn.tree import ExtraTreeRegressor

from dqn_driver.agents.classic.base import ClassicLearner, vectors_of
from dqn_driver.agents.learner import Metrics
from dqn_driver.agents.replay import Batch
from dqn_driver.policy.beliefs import masked

LEAST_IN_A_LEAF = 3


def as_full_tree(tree: Any, depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, thresholds and leaves. A shallow leaf is repeated down to the last level."""
    levels = [np.zeros(1, int)]
    for _ in range(depth):
        nodes = levels[-1]
        children = np.column_stack([tree.children_left[nodes], tree.children_right[nodes]])
        levels.append(np.where(children < 0, nodes[:, None], children).ravel())
    inner = np.concatenate([[0], *levels[:-1]])
    return tree.feature[inner].clip(0), tree.threshold[inner], tree.value[levels[-1], 0, 0]


class FQI(ClassicLearner):
    """Each iteration fits new trees to the targets that the last ones give."""

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        settings = self.settings
        batch = self.replay.batch(
            self.replay.draw(settings.batch_size, rng), settings.n_steps, settings.gamma
        )
        self.iterate(batch, rng)
        values = self.values(batch)
        errors = self.targets(batch) - values
        return {"loss": float(np.mean(errors**2)), "mean_q": float(values.mean())}

    def iterate(self, batch: Batch[np.ndarray], rng: np.random.Generator) -> None:
        for _ in range(self.settings.fit_iterations):
            self.fit(np.arange(self.settings.trees), batch, self.targets(batch), rng)

    def values(self, batch: Batch[np.ndarray]) -> np.ndarray:
        q = self.model.predict(self.arrays, vectors_of(batch)[0])
        return q[np.arange(len(q)), batch.actions]

    def targets(self, batch: Batch[np.ndarray]) -> np.ndarray:
        q = self.model.predict(self.arrays, vectors_of(batch)[1])
        return batch.returns + batch.discounts * masked(q, self.allowed).max(axis=1)

    def fit(
        self,
        trees: np.ndarray,
        batch: Batch[np.ndarray],
        targets: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Replaces these trees of each action, so that they sum to its targets."""
        depth, arrays = self.settings.tree_depth, self.arrays
        for action in np.unique(batch.actions):
            rows = batch.actions == action
            inputs, shares = vectors_of(batch)[0][rows], targets[rows] / len(trees)
            for index in trees:
                tree = ExtraTreeRegressor(
                    max_depth=depth,
                    min_samples_leaf=LEAST_IN_A_LEAF,
                    random_state=int(rng.integers(2**31)),
                ).fit(inputs, shares)
                parts = as_full_tree(tree.tree_, depth)
                for name, part in zip(("feature", "threshold", "leaf"), parts, strict=True):
                    arrays[name][action, index] = part


class BoostedFQI(FQI):
    """Each iteration adds trees that fit what the ones before leave of the Bellman error."""

    def iterate(self, batch: Batch[np.ndarray], rng: np.random.Generator) -> None:
        settings = self.settings
        self.arrays["leaf"].fill(0)
        for trees in np.array_split(
            np.arange(settings.trees), min(settings.fit_iterations, settings.trees)
        ):
            self.fit(trees, batch, self.targets(batch) - self.values(batch), rng)
