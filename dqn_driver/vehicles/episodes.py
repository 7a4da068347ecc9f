"""Running episodes on a vehicle that runs by itself, and judging its frames by its odometry.

It is written as one generator, which yields whenever it waits for the vehicle.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import cached_property
from typing import Any, Protocol

from dqn_driver.policy.stacker import Stack
from dqn_driver.task.gate import Phase
from dqn_driver.task.maps import load_map
from dqn_driver.task.odometry import FURTHEST, Fix, Track
from dqn_driver.task.person import Control
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Outcome, Referee
from dqn_driver.task.roads import RoadMap

SILENCE_SECONDS = 2.0
SETTLE_SECONDS = 4.0
AT_REST = 0.15
RETRY_SECONDS = 0.2

Waiting = Generator[None, None, bool]


class Bridge(Protocol):
    """The referee node."""

    control: Control

    def announce(self, phase: Phase) -> None: ...
    def report(self, stamp: int, outcome: Outcome) -> None: ...
    def say(self, text: str) -> None: ...
    def claim(self, name: str) -> bool:
        """False if another process on this host has."""

    def reset(self, service: str, start: Pose | None = None) -> Callable[[], bool]:
        """Calls the service; returns a test of whether it has answered."""


class Outage(Exception):
    """Something went quiet, and may come back."""


class Episodes:
    """A vehicle gives `_attempt`, which gets the car to a start, and then calls `_drive`."""

    needs_map = True
    outages: tuple[type[Exception], ...] = (Outage,)

    def __init__(self, settings: Any, bridge: Bridge) -> None:
        self._settings, self._bridge = settings, bridge
        self._track = Track()
        self._frames: deque[tuple[int, Stack]] = deque(maxlen=100)
        inputs = [settings.odom_topic] * self.needs_map + [settings.image_topic]
        self._heard = dict.fromkeys(inputs, -math.inf)
        self._episode = settings.first_episode
        self._silence = max(SILENCE_SECONDS, 2 * settings.watchdog)
        self._waits_for = ""

    @cached_property
    def roads(self) -> RoadMap:
        return load_map(self._settings)

    def on_odometry(self, fix: Fix) -> None:
        if self._track.add(fix):
            self._heard[self._settings.odom_topic] = time.monotonic()

    def on_frame(self, stamp: int, stack: Stack) -> None:
        self._heard[self._settings.image_topic] = time.monotonic()
        self._frames.append((stamp, stack))

    def on_weights(self) -> None:
        pass

    def run(self) -> Iterator[None]:
        started = time.monotonic()
        self._bridge.announce(Phase.HOLD)
        while True:
            try:
                self._check_inputs()
                yield from self._attempt()
            except self.outages as outage:
                self._pause()
                if time.monotonic() > started + SILENCE_SECONDS:
                    self._wait_for(str(outage))
                yield from pause(RETRY_SECONDS)

    def _attempt(self) -> Iterator[None]:
        raise NotImplementedError

    def _pause(self) -> None:
        """Stops the car for an outage."""
        self._bridge.announce(Phase.HOLD)

    def _wait_for(self, what: str) -> None:
        if what != self._waits_for:
            self._waits_for = what
            self._bridge.say(f"Waiting: {what}")

    def _drive(
        self, settled: int, amend: Callable[[int, Outcome], Outcome | None]
    ) -> Generator[None, None, Outcome | None]:
        """Returns the last outcome, or None if the episode was dropped.

        `amend` adds what odometry cannot tell, given a frame's stamp, or drops the episode.
        """
        self._frames.clear()
        self._bridge.announce(Phase.DRIVE)
        referee, first = Referee(self._settings, self.roads), None
        patience = time.monotonic() + self._silence
        while (yield from self._until(lambda: bool(self._frames), 2 * SILENCE_SECONDS)):
            stamp, stack = self._frames.popleft()
            if first is None and stack.position == 0 and stamp < settled:
                self._bridge.announce(Phase.DRIVE)  # a straggler from before: start the stack again
                continue
            if first is None and stack.position > 0:
                if time.monotonic() > patience:
                    break
                continue
            if first is not None and stack.position == 0:
                break  # the camera fell silent, and the car was braked: not the policy's doing
            first = stamp if first is None else first
            yield from self._until(lambda at=stamp: self._fix.stamp >= at, FURTHEST / 1e9)  # type: ignore[misc]
            if (fix := self._track.at(stamp)) is None:
                break
            seconds = (stamp - first) / 1e9
            judged = referee.judge(
                self._episode, stack.position, seconds, fix.pose, fix.speed, False
            )
            if (outcome := amend(stamp, judged)) is None:
                break
            self._report(stamp, outcome)
            if outcome.ending:
                return outcome
        return None

    def _report(self, stamp: int, outcome: Outcome) -> None:
        self._bridge.report(stamp, outcome)

    def _settle(self, in_place: Callable[[], bool], seconds: float) -> Waiting:
        """Waits until the car has stood in place for `seconds` of the simulator's clock."""
        since: int | None = None

        def has_settled() -> bool:
            nonlocal since
            fix = self._fix
            still = in_place() and fix.speed < AT_REST and abs(fix.climb) < AT_REST
            since = (fix.stamp if since is None else since) if still else None
            return since is not None and fix.stamp - since >= seconds * 1e9

        return (yield from self._until(has_settled, SETTLE_SECONDS))

    @property
    def _fix(self) -> Fix:
        assert self._track.latest, "odometry has been heard"
        return self._track.latest

    def _until(self, condition: Callable[[], bool], seconds: float) -> Waiting:
        """For up to `seconds` of the simulator's clock, which may well be slow."""
        started = self._fix.stamp
        while not condition():
            self._check_inputs()
            if abs(self._fix.stamp - started) > seconds * 1e9:
                return False
            yield
        return True

    def _check_inputs(self) -> None:
        now = time.monotonic()
        if silent := [topic for topic, at in self._heard.items() if now - at > self._silence]:
            raise Outage(f"nothing new on {' or '.join(silent)}; is its publisher running?")


def pause(seconds: float, is_over: Callable[[], bool] = lambda: False) -> Waiting:
    """On the steady clock. Returns whether it was over early."""
    until = time.monotonic() + seconds
    while not is_over():
        if time.monotonic() > until:
            return False
        yield
    return True
