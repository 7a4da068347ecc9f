"""Episodes on a car that must not move, or wait, without anyone's knowing."""

import time
from collections.abc import Iterator

from dqn_driver.core.errors import UserError
from dqn_driver.task.gate import Phase
from dqn_driver.task.referee import Outcome
from dqn_driver.vehicles.episodes import Bridge, Episodes, Outage, pause
from dqn_driver.vehicles.wired.settings import BY_HAND, WiredSettings

# The car stops after driving for this long, beyond the usual, with no new weights.
UNANSWERED_SECONDS = 10.0
HAND_BACK_SECONDS = 0.5


class AttendedEpisodes(Episodes):
    _settings: WiredSettings

    def __init__(self, settings: WiredSettings, bridge: Bridge) -> None:
        super().__init__(settings, bridge)
        self._unanswered, self._moved_at = 0, time.monotonic()
        self._to_go_on = (
            f"drive the car forwards on {settings.teacher_topic}, and let go"
            if settings.teacher == "human"
            else "call dqn/arm"
        )

    def on_weights(self) -> None:
        self._unanswered = 0

    def _report(self, stamp: int, outcome: Outcome) -> None:
        super()._report(stamp, outcome)
        self._unanswered, self._moved_at = self._unanswered + 1, time.monotonic()
        self._waits_for = ""

    def _pause(self) -> None:
        self._bridge.announce(Phase.HAND_BACK if self._settings.reset == BY_HAND else Phase.HOLD)

    def _hand_back(self, why: str) -> Iterator[None]:
        self._bridge.announce(Phase.HAND_BACK)
        self._wait_for(f"{why}; then {self._to_go_on}")
        yield from pause(HAND_BACK_SECONDS, lambda: not self._bridge.control.is_ready)

    def _await_start(self) -> Iterator[None]:
        if not (self._bridge.control.is_ready or self._waits_for):
            armed = "once it is armed, " * (self._settings.teacher == "human")
            self._wait_for(armed + self._to_go_on)
        while not self._bridge.control.is_ready:
            self._check_inputs()
            yield

    def _check_inputs(self) -> None:
        settings, now = self._settings, time.monotonic()
        if (self._unanswered - settings.weights_interval) * settings.period > UNANSWERED_SECONDS:
            self._moved_at = now  # ending now would lose the steps that are still to be sent
            raise Outage("the trainer is out of reach; the steps are kept for its return")
        if now - self._moved_at > settings.wait_seconds:
            why = self._waits_for or "do the stamps of the camera and of any odometry agree?"
            raise UserError(
                f"nothing was driven for {settings.wait_seconds:g} s ({why}). What was learnt is "
                "kept; go on with resume:=true"
            )
        super()._check_inputs()
