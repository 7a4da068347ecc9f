"""Pairing each frame with its decision and its outcome, by stamp."""

from typing import Any

import numpy as np

from dqn_driver.agents.steps import step_record
from dqn_driver.task.decision import Decision
from dqn_driver.task.referee import Outcome

MAX_WAITING = 4096


class StepJoiner:
    """Each of the three streams comes in order, but any of them may be ahead, or skip a stamp."""

    def __init__(self) -> None:
        self.frames: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # each with its view
        self.decisions: dict[int, Decision] = {}
        self.outcomes: dict[int, Outcome] = {}

    def take(self) -> list[tuple[object, ...] | None]:
        """The steps that are now whole, with None for each that never will be."""
        steps: list[tuple[object, ...] | None] = []
        for stamp in [s for s in self.outcomes if s in self.frames and s in self.decisions]:
            steps += [None] * drop_before(self.outcomes, stamp)
            if stamp in self.frames and stamp in self.decisions:
                drop_before(self.frames, stamp)
                drop_before(self.decisions, stamp)
                outcome, decision = self.outcomes.pop(stamp), self.decisions.pop(stamp)
                steps.append(step_record(outcome, decision, *self.frames.pop(stamp)))
        for waiting in (self.frames, self.decisions, self.outcomes):
            if len(waiting) > MAX_WAITING:
                del waiting[next(iter(waiting))]
                steps += [None] * (waiting is self.outcomes)
        return steps


def drop_before(waiting: dict[int, Any], stamp: int) -> int:
    count = 0
    while (first := next(iter(waiting))) != stamp:
        del waiting[first]
        count += 1
    return count
