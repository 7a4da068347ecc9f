"""Recent odometry, to look up where the car was when a frame was taken."""

import math
from bisect import bisect_left
from collections import deque
from typing import NamedTuple

from dqn_driver.task.pose import Pose

KEPT = 500
# Odometry further than this from a frame, in nanoseconds, says nothing about it.
FURTHEST = 250_000_000


class Fix(NamedTuple):
    stamp: int
    pose: Pose
    speed: float
    climb: float = 0.0
    height: float = 0.0


class Track:
    def __init__(self) -> None:
        self._fixes: deque[Fix] = deque(maxlen=KEPT)

    @property
    def latest(self) -> Fix | None:
        return self._fixes[-1] if self._fixes else None

    def add(self, fix: Fix) -> bool:
        """Returns whether the fix is news: AirSim repeats its state, for ever during a pause."""
        if not all(map(math.isfinite, (*fix.pose, fix.speed, fix.climb, fix.height))):
            return False
        if self._fixes and fix.stamp < self._fixes[-1].stamp - FURTHEST:
            self._fixes.clear()
        if self._fixes and fix.stamp <= self._fixes[-1].stamp:
            return False
        self._fixes.append(fix)
        return True

    def at(self, stamp: int) -> Fix | None:
        index = bisect_left(self._fixes, stamp, key=lambda fix: fix.stamp)
        if index < len(self._fixes) and self._fixes[index].stamp == stamp:
            return self._fixes[index]
        if index in (0, len(self._fixes)):
            return None
        before, after = self._fixes[index - 1], self._fixes[index]
        if max(stamp - before.stamp, after.stamp - stamp) > FURTHEST:
            return None
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        (x, y, yaw), end = before.pose, after.pose
        turn = math.remainder(end.yaw - yaw, math.tau)
        pose = Pose(x + share * (end.x - x), y + share * (end.y - y), yaw + share * turn)
        return Fix(stamp, pose, before.speed + share * (after.speed - before.speed))
