"""Episodes with no map and no odometry: each is one spell of driving, by the policy or a person."""

import math
from collections import deque
from typing import Any

import numpy as np

from dqn_driver.task.person import Control, Driver
from dqn_driver.task.referee import Ending, Outcome

# What a person reacts to happened this long before. The frames since then teach nothing.
REACTION_SECONDS = 0.4
STUCK_SECONDS = 2.0
# The car is stuck if its picture changes by less than this share of what is usual in that time.
STUCK_SHARE = 0.25
# In levels of 255. What is usual is measured while the person drives.
LEAST_CHANGE, USUAL_CHANGE = 0.5, 8.0


class TakeoverReferee:
    """It holds each outcome back for a person's reaction time, to see what they made of it."""

    def __init__(self, settings: Any) -> None:
        self._settings, self._episode, self._step = settings, settings.first_episode, 0
        self._driver: int = Driver.NOBODY
        self._held: deque[tuple[int, int, float]] = deque()  # stamp, position and speed
        self._pictures: deque[np.ndarray] = deque(maxlen=self._steps(STUCK_SECONDS) + 1)
        self._changes: deque[float] = deque(maxlen=300)

    def judge(
        self, stamp: int, position: int, frame: np.ndarray, control: Control
    ) -> list[tuple[int, Outcome]]:
        """The outcomes that are now settled, each with its frame's stamp."""
        drives = control.is_example or control.driver == Driver.POLICY
        driver, settled = control.driver if drives else Driver.NOBODY, []
        if self._held and (driver != self._driver or position <= self._held[-1][1]):
            is_taken = (self._driver, control.driver) == (Driver.POLICY, Driver.PERSON)
            settled += self._end(Ending.TAKEOVER if is_taken else Ending.TIME_LIMIT)
        self._driver = driver
        if drives:
            self._held.append((stamp, position, control.speed))
            if self._is_stuck(frame) and driver == Driver.POLICY:
                return settled + self._end(Ending.STALLED)
        if len(self._held) > self._steps(REACTION_SECONDS):
            is_long = self._step >= self._steps(self._settings.episode_seconds)
            settled.append(self._settle(Ending.TIME_LIMIT if is_long else Ending.NONE))
        return settled

    def _end(self, ending: Ending) -> list[tuple[int, Outcome]]:
        last = self._settle(ending)
        self._held.clear()
        self._pictures.clear()
        return [last]

    def _settle(self, ending: Ending) -> tuple[int, Outcome]:
        stamp, position, speed = self._held.popleft()
        metres = speed * self._settings.period * (self._driver == Driver.POLICY and self._step > 0)
        outcome = Outcome(self._episode, self._step, metres, ending, speed=speed)
        self._episode += bool(ending)
        self._step = 0 if ending else self._step + self._held[0][1] - position
        return stamp, outcome

    def _is_stuck(self, frame: np.ndarray) -> bool:
        pictures = self._pictures
        pictures.append(frame.astype(np.int16))
        if len(pictures) < (pictures.maxlen or 0):
            return False
        change = max(float(np.abs(pictures[-1] - earlier).mean()) for earlier in pictures)
        if self._driver == Driver.PERSON:
            self._changes.append(change)
        usual = float(np.median(self._changes)) if self._changes else USUAL_CHANGE
        return change < max(LEAST_CHANGE, STUCK_SHARE * usual)

    def _steps(self, seconds: float) -> int:
        return math.ceil(seconds / self._settings.period - 1e-6)
