"""A vehicle's clock, and all that follows from it for the nodes."""

import math

# Frames that a replay has in the graph at once.
REPLAY_WINDOW = 8


class RealTime:
    """The vehicle runs by itself. Nothing waits, and only the newest message counts."""

    coasts = True  # it moves on between commands, so it needs braking, and frames may be missed
    weights_in_flight, decisions_per_weights, image_depth = 1, 0, 1
    tick_seconds, straggler_seconds = 0.02, math.inf
    # Commands are repeated: AirSim's forks can lose one, and many bases time out without them.
    repeat_seconds = 0.05
    # Steps go in small batches, which cost the trainer little more than single steps.
    batch_seconds, batch_steps = 0.5, math.inf
    update_backlog = math.inf  # updates that may still be owed when more steps are taken in

    def __init__(self, period: float, weights_interval: int, watchdog: float) -> None:
        self.period = self.step_seconds = period
        self.patience = watchdog
        self._weights_seconds = weights_interval * period

    def elapsed(self, wall_seconds: float) -> float:
        """The vehicle's time from one command to the next."""
        return min(wall_seconds, self.period)

    def is_current(self, stamp: int, frame_stamp: int, age: float = 0.0) -> bool:
        """Whether a reading can go with a frame."""
        return age < 2 * self.period

    def command_stamp(self, frame_stamp: int, now: int) -> int:
        return now  # controllers drop commands that look old

    def weights_are_due(self, versions_behind: int, seconds_driven: float) -> bool:
        return seconds_driven > self._weights_seconds


class LockStep(RealTime):
    """The vehicle waits for each command, and each version of the weights makes a set number.

    That makes a run repeatable, and keeps an actor from outrunning the trainer.
    """

    coasts = False
    weights_in_flight, image_depth, update_backlog = 2, 2 * REPLAY_WINDOW, 0
    tick_seconds, straggler_seconds = 0.1, 1.0
    repeat_seconds = batch_seconds = math.inf

    def __init__(self, period: float, weights_interval: int) -> None:
        self.period, self.step_seconds, self.patience = period, math.inf, math.inf
        self.batch_steps = self.decisions_per_weights = weights_interval

    def elapsed(self, wall_seconds: float) -> float:
        return self.period

    def is_current(self, stamp: int, frame_stamp: int, age: float = 0.0) -> bool:
        return stamp == frame_stamp

    def command_stamp(self, frame_stamp: int, now: int) -> int:
        return frame_stamp

    def weights_are_due(self, versions_behind: int, seconds_driven: float) -> bool:
        return versions_behind < self.weights_in_flight


Clock = RealTime | LockStep
