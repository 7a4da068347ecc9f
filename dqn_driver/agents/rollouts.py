"""Fresh steps for on-policy learners, and their advantages."""

from typing import NamedTuple

import numpy as np

from dqn_driver.agents.replay import Replay
from dqn_driver.task.decision import Stage

NO_NEXT = -1


class Rollout(NamedTuple):
    slots: np.ndarray
    nexts: np.ndarray  # where each step's successor is in `slots`, if it is


class Rollouts:
    """Hands out only steps that the learner's present weights took while exploring.

    It has no state to save: a resumed run waits for steps from weights that it has published.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._since, self._first_version = -1, 0

    def take(self, replay: Replay, published: int) -> Rollout | None:
        """The caller changes its weights, so that only later versions will do next time."""
        if self._since < 0:
            self._since, self._first_version = replay.added, published
        if replay.added - self._since < self._size:
            return None
        slots = replay.completed_since(self._since)
        fresh = replay["weights_version"][slots] >= self._first_version
        slots = slots[fresh & (replay["stage"][slots] == Stage.LEARNING)]
        if len(slots) < self._size:
            return None
        self._since, self._first_version = replay.added, published + 1
        place = {slot: index for index, slot in enumerate(slots.tolist())}
        nexts = [place.get(slot, NO_NEXT) for slot in replay.following(slots).tolist()]
        return Rollout(slots, np.array(nexts))


def advantages(errors: np.ndarray, carry: np.ndarray, nexts: np.ndarray) -> np.ndarray:
    """GAE: each step's TD error, plus `carry` times the advantage of the step after it."""
    total = np.append(errors, np.float32(0))
    for index in reversed(range(len(errors))):
        total[index] += carry[index] * total[nexts[index]]
    return total[:-1]
