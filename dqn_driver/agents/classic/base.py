"""What the learners without a network share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dqn_driver.agents.learner import Learner, Metrics
from dqn_driver.agents.replay import Batch, Replay
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.core.formats import Arrays
from dqn_driver.policy.models import model_of
from dqn_driver.task.actions import ActionTable


def vectors_of(batch: Batch[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The observation before each transition, and after it."""
    return batch.frames[:, 0, 0, :, 0], batch.next_frames[:, 0, 0, :, 0]


class ClassicLearner(Learner):
    """All that it has learnt is in `arrays`, among them the weights that drive."""

    def __init__(
        self, settings: LearnerSettings, model: Any, weights: Arrays, replay: Replay
    ) -> None:
        self.settings, self.model, self.arrays, self.replay = settings, model, weights, replay
        self.allowed = ActionTable(settings).allowed(np.zeros(0))
        self.prepare()

    @classmethod
    def build(cls, settings: LearnerSettings, replay: Replay, start: Arrays | None) -> Learner:
        model = model_of(settings)
        fresh = {name: np.zeros(shape) for name, shape in model.weight_shapes().items()}
        return cls(settings, model, {n: (start or fresh)[n].astype(float) for n in fresh}, replay)

    def prepare(self) -> None:
        """Makes whatever else it keeps."""

    def weights(self) -> Arrays:
        return {name: self.arrays[name].astype(np.float32) for name in self.model.weight_shapes()}

    def get_state(self) -> Arrays:
        return self.arrays

    def set_state(self, state: Arrays) -> None:
        for name, array in self.arrays.items():
            array[:] = state[name]


class Transition(NamedTuple):
    tiles: np.ndarray
    action: int
    reward: float
    discount: float
    next_tiles: np.ndarray
    next_action: int
    slot: int
    next_slot: int
    goes_on: bool


class StepwiseLearner(ClassicLearner):
    """Learns from each transition once, in the order that they came."""

    def prepare(self) -> None:
        self.arrays["read"] = np.zeros(1, np.int64)

    def learn(self, step: Transition, rng: np.random.Generator) -> tuple[float, float]:
        """Returns the action's value before, and the target that it moved towards."""
        raise NotImplementedError

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        moves = [self.learn(step, rng) for step in self._unread(self.replay)]
        if not moves:
            return {}
        values, targets = np.transpose(moves)
        return {"loss": float(np.mean((values - targets) ** 2)), "mean_q": float(values.mean())}

    def _unread(self, replay: Replay) -> Iterator[Transition]:
        read = self.arrays["read"]
        if read[0] == replay.added:
            return
        slots, read[0] = replay.completed_since(int(read[0])), replay.added
        batch, following = replay.batch(slots, 1, self.settings.gamma), replay.following(slots)
        before, after = map(self.model.active, vectors_of(batch))
        columns = (before, batch.actions, batch.returns, batch.discounts, after)
        onward = (replay["action"][following], slots, following, replay["ending"][following] == 0)
        yield from map(Transition, *columns, *onward)


class TableLearner(StepwiseLearner):
    def table(self, name: str, fill: float = 0.0) -> np.ndarray:
        """A number for each cell and action, which is saved with the rest."""
        return self.arrays.setdefault(name, np.full_like(self.arrays["linear"], fill))

    def rate(self, visits: np.ndarray, at: tuple[int, int]) -> float:
        """Counts a visit, and returns the step size for it."""
        visits[at] += 1
        return float(max(self.settings.learning_rate, visits[at] ** -self.settings.rate_exponent))


class TargetSpread:
    """The variance of an estimate that is a running mean of targets."""

    def __init__(self, learner: TableLearner) -> None:
        names = ("targets", "target_mean", "target_squares")
        self._count, self._mean, self._squares = map(learner.table, names)
        self._sum_of_squared_weights = learner.table("squared_weights", 1.0)

    def add(self, at: tuple[int, int], target: float, rate: float) -> None:
        self._count[at] += 1
        before = target - self._mean[at]
        self._mean[at] += before / self._count[at]
        self._squares[at] += before * (target - self._mean[at])
        weights = self._sum_of_squared_weights
        weights[at] = (1 - rate) ** 2 * weights[at] + rate**2

    def variance(self, cell: int, unknown: float) -> np.ndarray:
        """For each action; `unknown` until it has had two targets."""
        count = self._count[cell]
        of_targets = self._squares[cell] / np.maximum(count - 1, 1)
        return np.where(count > 1, of_targets * self._sum_of_squared_weights[cell], unknown)
