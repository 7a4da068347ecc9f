"""What the steering that was not chosen would have led to, with no map.

One step's steering barely changes the return, so the returns alone tell the actions apart only
slowly. But other steering would have shown nearly the same picture a few steps later, shifted
sideways, and the network already knows what such pictures are worth.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dqn_driver.agents.image_shift import LONGEST_DELAY, measure_shift, shifted
from dqn_driver.agents.replay import Replay
from dqn_driver.task.actions import ActionTable

# Steps after which a command has had its whole effect on the heading.
LATER = LONGEST_DELAY + 1
# The picture is shifted by this much steering each way, and a parabola goes through the values.
PROBE = 0.5
# That parabola is trusted for this many probes.
REACH = 2.1
# The shift is measured afresh up to this step. Later driving is too smooth to show it.
SETTLED = 600


class Counterfactuals:
    def __init__(self, replay: Replay, actions: ActionTable) -> None:
        self._replay, locks, speeds = replay, actions.locks, np.array(actions.speeds)
        self._comparable = (speeds == speeds[:, None]) & (locks != locks[:, None])
        self.shift = np.zeros(2)

    def gaps(
        self,
        slots: np.ndarray,
        later: np.ndarray,
        worth: np.ndarray,
        worth_of: Callable[[Callable[[np.ndarray], np.ndarray]], np.ndarray],
    ) -> np.ndarray:
        """For each step and action, how much more than `worth` the `later` step would be worth.

        `later` indexes `slots`, and is -1 if there is no such step. `worth_of` values all steps,
        with their frames changed. NaN is for what cannot be told.
        """
        replay, actions = self._replay, self._replay["action"][slots]
        if replay.added <= SETTLED or not self.shift.any():
            self.shift = measure_shift(replay)
        if not self.shift.any():
            return np.full((len(slots), len(replay.locks)), np.nan)
        left, right = (
            worth_of(partial(shifted, shift=side * PROBE * self.shift)) for side in (-1, 1)
        )
        slope, bend = (right - left) / 2, np.minimum(0, right + left - 2 * worth)
        probes = (replay.locks - replay.locks[actions, None]) * replay.pace(slots)[:, None] / PROBE
        gaps = slope[later, None] * probes + bend[later, None] * probes**2 / 2
        known = self._comparable[actions] & (np.abs(probes) <= REACH) & (later >= 0)[:, None]
        return np.where(known, gaps, np.nan)
