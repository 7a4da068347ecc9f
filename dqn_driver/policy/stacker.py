"""Sampling frames at the policy's period, by stamp, and stacking the latest few."""

from typing import NamedTuple

import numpy as np

from dqn_driver.policy.settings import CameraSettings

# A longer silence, in periods, starts a new stack: old frames would show motion that never was.
LONGEST_GAP = 4.5
# Stamps are made to jump this many periods where a new stack is wanted.
FRESH_START = 10
NO_VIEW = np.zeros(0, np.uint8)


class Stack(NamedTuple):
    frames: np.ndarray  # (depth, height, width, channels), oldest first
    position: int  # frames taken since the stack last started afresh
    # On this host's monotonic clock: when the frame came, and when the picture last changed.
    received: float = 0.0
    changed: float = 0.0
    view: np.ndarray = NO_VIEW  # of the newest frame's whole image


def next_stamp(stamp: int, period: float, position: int) -> int:
    """For a simulated clock: one that makes a sampler give the next frame this position."""
    return stamp + round(period * 1e9) * (1 if position else FRESH_START)


class FrameSampler:
    """Stamps are in nanoseconds."""

    def __init__(self, period: float) -> None:
        self._period = round(period * 1e9)
        self._position = -1
        self._seen = self._taken = self._due = 0

    def clear(self) -> None:
        self._position = -1

    def wants(self, stamp: int) -> bool:
        """Asked before decoding, so that the spare images of a fast camera cost nothing."""
        if abs(stamp - self._taken) > LONGEST_GAP * self._period:
            self.clear()
        interval = stamp - self._seen
        if interval <= 0 and self._position >= 0:
            return False
        self._seen = stamp
        # Take this image unless the next is likely to be nearer to the time that is due.
        return self._position < 0 or stamp >= self._due - interval // 2

    def take(self, stamp: int) -> int:
        """Returns the frame's position."""
        self._position += 1
        on_time = max(self._due, stamp - self._period // 4) if self._position else stamp
        self._taken, self._due = stamp, on_time + self._period
        return self._position


class FrameStacker:
    def __init__(self, settings: CameraSettings) -> None:
        self._frames = np.zeros((settings.stack_depth, *settings.frame_shape), settings.frame_dtype)

    def push(self, frame: np.ndarray, position: int) -> Stack:
        """The frame at position 0 fills the whole stack."""
        if position == 0:
            self._frames = np.repeat(frame[None], len(self._frames), axis=0)
        else:
            self._frames = np.concatenate([self._frames[1:], frame[None]])
        return Stack(self._frames, position)
