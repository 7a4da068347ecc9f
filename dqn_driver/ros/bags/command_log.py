"""Which recorded command was in force at a frame."""

from collections import deque

from dqn_driver.task.actions import Command

# A sender that repeats itself, and then falls silent for this many nanoseconds, has stopped.
COMMAND_LIFE = 500_000_000
REPEATS = 3


class CommandLog:
    def __init__(self, period: float) -> None:
        self._period = period * 1e9
        self._coming: deque[tuple[int, Command]] = deque(maxlen=10_000)
        self._past: deque[tuple[int, Command]] = deque(maxlen=REPEATS)

    def add(self, time: int, command: Command) -> None:
        self._coming.append((time, command))

    def at(self, time: int, is_moving: bool) -> Command | None:
        """The first that answers the frame, or else the one that stands. Ask in order of time."""
        while self._coming and self._coming[0][0] < time:
            self._past.append(self._coming.popleft())
        if self._coming and self._coming[0][0] - time < self._period:
            return self._coming[0][1]
        if not self._past:
            return None
        (first, _), (last, command) = self._past[0], self._past[-1]
        is_repeated = last - first < COMMAND_LIFE * (REPEATS - 1) and (
            [str(earlier) for _, earlier in self._past] == [str(command)] * REPEATS  # NaN is alike
        )
        return None if is_repeated and time - last > COMMAND_LIFE and not is_moving else command
