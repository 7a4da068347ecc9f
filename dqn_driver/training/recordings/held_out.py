"""Which recorded steps are learnt from, and which are kept back to validate on.

Whole stretches are held out, since a frame's neighbours would give its steering away.
"""

from bisect import bisect_right

import numpy as np

from dqn_driver.agents.examples import HELD_OUT
from dqn_driver.agents.replay import Replay
from dqn_driver.task.decision import Stage

# When a driver is imitated, a step's stage says what it is for, and its `x` is the seconds since
# its recording began.
DRIVEN, SIDE_VIEW = Stage.TESTING, Stage.SUPERVISED
STRETCH_SECONDS, ONE_IN, FIRST = 5.0, 7, 2
LONGEST_STEP = 0.5


class Stretches:
    """Of one recording after another, so that many short ones share the holding out."""

    def __init__(self) -> None:
        self._driven = 0.0
        self.begin()

    def begin(self) -> None:
        self._last, self._edges = 0.0, list[float]()

    def stage_at(self, seconds: float) -> Stage:
        """Ask for each forward frame, in order."""
        self._driven += min(abs(seconds - self._last), LONGEST_STEP)
        self._last, is_held = seconds, self._driven // STRETCH_SECONDS % ONE_IN == FIRST
        if is_held != len(self._edges) % 2:
            self._edges.append(seconds)
        return HELD_OUT if is_held else DRIVEN

    def holds_out(self, seconds: float) -> bool:
        return bool(bisect_right(self._edges, seconds) % 2)


def stretches_of(replay: Replay, stage: int, most: int, length: int) -> np.ndarray:
    """The slots of up to `most` steps, in runs of `length` from all through the memory."""
    slots = np.flatnonzero(replay["stage"][: len(replay)] == stage)
    runs = -(-len(slots) // length)
    kept = np.linspace(0, runs - 1, min(runs, most // length)).round()
    return slots[np.isin(np.arange(len(slots)) // length, kept)]
