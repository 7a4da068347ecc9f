"""The rules of the safety node: whether the vehicle may move, and how much."""

import math
from enum import Enum

from dqn_driver.core.settings import Settings, setting
from dqn_driver.task.actions import STOP, Command, Controls, clamp, hold_speed
from dqn_driver.task.clocks import Clock
from dqn_driver.task.decision import Decision

TICK_SECONDS = 0.02
# The stop is decided this early, so that it has gone out by the watchdog's time.
MARGIN_SECONDS = 2 * TICK_SECONDS
STANDING = 0.05
PULL_AWAY_SECONDS = 2.0
# A car that stood still would see the same doubtful view for ever.
SLOWEST_WHEN_UNSURE = 0.3


class Phase(str, Enum):
    """What a training episode in AirSim needs of the car."""

    HOLD = "hold"
    ROLL = "roll"
    DRIVE = "drive"


class SafetySettings(Settings):
    """Safety"""

    watchdog: float = setting(0.3, "Seconds without a fresh decision until the stop.", 0.1, 10)
    armed: bool = setting(False, "Whether the vehicle may move at start; true in simulators.")
    watch_only: bool = setting(False, "Publish decisions, and no commands.")
    max_speed: float = setting(1.0, "Speed cap in m/s; 60 in simulators.", 0.01, 60)
    max_steering_rate: float = setting(
        10.0,
        "Steering change a second, where 1 is full lock; 0, as in simulators, is any.",
        0,
        1000,
    )
    uncertainty_limit: float = setting(
        0.0, "If not 0, slow down in proportion when an ensemble is less sure than this.", 0, 1e6
    )
    require_odometry: bool = setting(
        False, "Stop without odometry, even if commands are speeds; `odom_topic:=` turns it on."
    )


class Gate:
    def __init__(
        self, settings: SafetySettings, clock: Clock, needs_speed: bool, phase: Phase = Phase.DRIVE
    ) -> None:
        self.armed, self.speed_cap, self.phase = settings.armed, settings.max_speed, phase
        self.emergency_stop, self.camera_fault = False, ""
        self.watches_odometry = (needs_speed or settings.require_odometry) and clock.coasts
        self._settings, self._clock = settings, clock
        self._patience = clock.patience - MARGIN_SECONDS
        self.decision: Decision | None = None
        self._speed = math.nan
        self._odometry_at = self._stood_at = self._stopped_at = -math.inf
        self._frozen_since: float | None = None
        self._steering, self._steered_at = 0.0, -math.inf

    def on_odometry(self, speed: float, now: float) -> None:
        self._speed, self._odometry_at = speed, now
        # A simulator with no sensor noise shows one picture until its car has pulled away.
        pulling_away = self._changed <= self._stopped_at > now - PULL_AWAY_SECONDS
        if speed < STANDING and pulling_away:
            self._stood_at = now

    def reason_to_stop(self, now: float) -> str:
        """Empty if the vehicle may move."""
        frozen, decision = self._is_frozen(now), self.decision
        if self.emergency_stop:
            return "emergency_stop"
        if not self.armed:
            return "disarmed"
        if not (decision and 0 <= now - decision.received <= self._patience):
            return self.camera_fault or "policy_silent"
        if not math.isfinite(
            sum(decision.controls)
            + decision.target_speed
            + decision.uncertainty
            + sum(decision.q.tolist())
        ):
            return "non_finite_decision"
        if self.watches_odometry:
            if now - self._odometry_at > self._patience:
                return "odometry_stale"
            if not math.isfinite(self._speed):
                return "non_finite_odometry"
        if frozen:
            return "camera_frozen"
        return "resetting" if self.phase == Phase.HOLD else ""

    def command(self, now: float) -> tuple[Command, str]:
        """What to send now, and the reason if that is a stop."""
        settings, decision = self._settings, self.decision
        elapsed = self._clock.elapsed(now - self._steered_at)
        self._steered_at = now
        if (reason := self.reason_to_stop(now)) or decision is None:
            self._steering, self._stopped_at = 0.0, now
            return STOP, reason
        wanted = clamp(decision.steering, -1, 1) if self.phase == Phase.DRIVE else 0.0
        reach = settings.max_steering_rate * elapsed if settings.max_steering_rate else math.inf
        self._steering = clamp(wanted, self._steering - reach, self._steering + reach)
        throttle, brake = clamp(decision.throttle, 0, 1), clamp(decision.brake, 0, 1)
        self.speed_cap = settings.max_speed
        if 0 < settings.uncertainty_limit < decision.uncertainty:
            share = max(SLOWEST_WHEN_UNSURE, settings.uncertainty_limit / decision.uncertainty)
            self.speed_cap = share * clamp(decision.target_speed, 0, settings.max_speed)
        if self.watches_odometry or (settings.uncertainty_limit and math.isfinite(self._speed)):
            capped = hold_speed(0.0, self.speed_cap, self._speed)
            throttle, brake = min(throttle, capped.throttle), max(brake, capped.brake)
        speed = clamp(decision.target_speed, 0, self.speed_cap)
        return Command(Controls(self._steering, throttle, brake), speed), ""

    @property
    def _changed(self) -> float:
        return self.decision.changed if self.decision else -math.inf

    def _is_frozen(self, now: float) -> bool:
        """A still picture is a fault unless the car is known not to have set off yet.

        Once found it stays a fault until the picture changes, or stopping would clear it.
        """
        changed = self._changed
        if now - max(changed, self._stood_at) > self._patience:
            self._frozen_since = changed
        return self._frozen_since == changed
