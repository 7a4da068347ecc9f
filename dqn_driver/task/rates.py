"""How often, and how late, a sensor's messages come."""

import math
import statistics
from collections import deque
from itertools import pairwise

# Stamps that are further than this from our clock are from another one.
SAME_CLOCK_SECONDS = 3600.0
# Another clock may run slow by this share.
DRIFT = 0.1


class Rate:
    def __init__(self, kept: int = 6) -> None:
        self._times: deque[float] = deque(maxlen=kept)

    def add(self, seconds: float) -> None:
        self._times.append(seconds)

    @property
    def interval(self) -> float:
        """The usual one, in seconds; 0 until there are enough to tell."""
        gaps = [after - before for before, after in pairwise(self._times)]
        return statistics.median_low(gaps) if len(gaps) > 1 else 0.0

    def complaint(self, longest: float) -> str:
        if (interval := self.interval) <= longest:
            return ""
        return f"it comes at {1 / interval:.2g} Hz, and {1 / longest:.2g} Hz is the least"


class Lateness:
    """Stamps from another clock show only how much later than at their best they have become."""

    def __init__(self) -> None:
        self._best, self._heard_at = math.inf, 0.0

    def of(self, stamp: float, now: float) -> float:
        offset = now - stamp
        if abs(offset - self._best) > SAME_CLOCK_SECONDS:
            self._best = offset
        self._best = min(offset, self._best + DRIFT * abs(now - self._heard_at))
        self._heard_at = now
        return offset - (min(self._best, 0) if abs(offset) < SAME_CLOCK_SECONDS else self._best)
