"""What a network believes each action is worth. Arrays end in (rows, actions)."""

from statistics import NormalDist
from typing import Protocol

import numpy as np

QUADRATURE = np.array([NormalDist().inv_cdf((i + 0.5) / 32) for i in range(32)], np.float32)
LOG_SIGMA_RANGE = (-12.0, 14.0)
# Masked actions get this value. It is finite, so that differences and products stay so.
FORBIDDEN = -1e12


def masked(values: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    return values if allowed is None else np.where(allowed, values, FORBIDDEN)


def best_of(values: np.ndarray, allowed: np.ndarray | None = None) -> np.ndarray:
    """1 at the best allowed action, and 0 at the others."""
    return np.eye(values.shape[-1], dtype=np.float32)[masked(values, allowed).argmax(axis=-1)]


class Belief(Protocol):
    @property
    def mean(self) -> np.ndarray: ...

    @property
    def sigma(self) -> np.ndarray: ...

    @property
    def samples(self) -> np.ndarray:
        """Equally likely values of each action, in rising order."""

    def upper(self, confidence: float) -> np.ndarray: ...

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """One value for each action, independently."""

    def chance_best(self, allowed: np.ndarray | None = None) -> np.ndarray: ...


class Particles:
    def __init__(self, rows: np.ndarray) -> None:
        self.samples = np.sort(rows, axis=-2)
        self.mean, self.sigma = rows.mean(axis=-2), rows.std(axis=-2)

    def upper(self, confidence: float) -> np.ndarray:
        rank = np.ceil(confidence * (self.samples.shape[-2] - 1) - 1e-9)
        return self.samples[..., int(rank), :]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        count, actions = self.samples.shape
        return self.samples[rng.integers(count, size=actions), np.arange(actions)]

    def chance_best(self, allowed: np.ndarray | None = None) -> np.ndarray:
        x = self.samples
        below = (x[..., None, None, :, :] <= x[..., None, None]).mean(axis=-2, dtype=np.float32)
        return _chance_best(below, allowed)


class Gaussians:
    def __init__(self, mean: np.ndarray, sigma: np.ndarray) -> None:
        self.mean, self.sigma = mean, sigma

    @property
    def samples(self) -> np.ndarray:
        return self.mean[..., None, :] + QUADRATURE[:, None] * self.sigma[..., None, :]

    def upper(self, confidence: float) -> np.ndarray:
        return self.mean + NormalDist().inv_cdf(confidence) * self.sigma

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(self.mean, self.sigma)

    def chance_best(self, allowed: np.ndarray | None = None) -> np.ndarray:
        from scipy.special import ndtr  # only learners ask, and a car need not load SciPy

        mean, sigma = self.mean[..., None, None, :], self.sigma[..., None, None, :]
        return _chance_best(ndtr((self.samples[..., None] - mean) / sigma), allowed)


def _chance_best(below: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    """`below[..., i, a, b]` is the chance that action b is worth no more than a's sample i."""
    rivals = ~np.eye(below.shape[-1], dtype=bool)
    if allowed is not None:
        rivals = rivals & allowed[..., None, None, :]
    chances = np.where(rivals, below, 1).prod(axis=-1).mean(axis=-2)
    chances *= 1 if allowed is None else allowed
    return chances / chances.sum(axis=-1, keepdims=True)


def belief_in(head: str, rows: np.ndarray) -> Belief:
    if head == "gaussian":
        return Gaussians(rows[..., 0, :], np.exp(rows[..., 1, :].clip(*LOG_SIGMA_RANGE)))
    return Particles(rows)


def value_of_information(belief: Belief, allowed: np.ndarray | None = None) -> np.ndarray:
    """What learning each action's true value is expected to gain over today's best choice."""
    means, samples = masked(belief.mean, allowed), belief.samples
    if len(means) < 2:
        return np.zeros(1)
    second, first = np.sort(means)[-2:]
    gains = np.where(best_of(means), second - samples, samples - first)
    return np.maximum(gains, 0).mean(axis=0)
