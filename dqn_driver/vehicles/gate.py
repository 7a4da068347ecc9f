"""The rules of the safety node: whether the vehicle may move, and how much."""

import math
from enum import Enum
from typing import NamedTuple

from dqn_driver.config import Config
from dqn_driver.policy.actor import Decision
from dqn_driver.task.controls import Controls, clamp, hold_speed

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


class Command(NamedTuple):
    """Both ways of asking for speed; each vehicle takes the one that it understands."""

    controls: Controls
    speed: float


STOP = Command(Controls(0.0, 0.0, 1.0), 0.0)


class FrameTimes(NamedTuple):
    """On this host's monotonic clock: when a frame came, and when the picture last changed."""

    received: float
    changed: float


class Gate:
    def __init__(self, config: Config) -> None:
        self.armed = config.armed
        self.emergency_stop = False
        self.phase = Phase.HOLD if config.has_referee else Phase.DRIVE
        self.camera_fault = ""
        self.speed_cap = config.max_speed
        self._config = config
        self._patience = math.inf if config.lockstep else config.watchdog - MARGIN_SECONDS
        self._decision: Decision | None = None
        self._frame = FrameTimes(-math.inf, -math.inf)
        self._speed = math.nan
        self._odometry_at = self._stood_at = self._stopped_at = -math.inf
        self._frozen_since: float | None = None
        self._steering, self._steered_at = 0.0, -math.inf

    def on_decision(self, decision: Decision, frame: FrameTimes) -> None:
        self._decision, self._frame = decision, frame

    def on_odometry(self, speed: float, now: float) -> None:
        self._speed, self._odometry_at = speed, now
        # A simulator with no sensor noise shows one picture until its car has pulled away.
        pulling_away = self._frame.changed <= self._stopped_at > now - PULL_AWAY_SECONDS
        if speed < STANDING and pulling_away:
            self._stood_at = now

    def reason_to_stop(self, now: float) -> str:
        """Empty if the vehicle may move."""
        frozen = self._is_frozen(now)
        if self.emergency_stop:
            return "emergency_stop"
        if not self.armed:
            return "disarmed"
        if (
            decision := self._decision
        ) is None or not 0 <= now - self._frame.received <= self._patience:
            return self.camera_fault or "policy_silent"
        if not math.isfinite(
            sum(decision.controls)
            + decision.target_speed
            + decision.uncertainty
            + sum(decision.q.tolist())
        ):
            return "non_finite_decision"
        if self._config.watches_odometry:
            if now - self._odometry_at > self._patience:
                return "odometry_stale"
            if not math.isfinite(self._speed):
                return "non_finite_odometry"
        if frozen:
            return "camera_frozen"
        return "resetting" if self.phase == Phase.HOLD else ""

    def command(self, now: float) -> tuple[Command, str]:
        """What to send now, and the reason if that is a stop."""
        config, decision = self._config, self._decision
        elapsed = config.period if config.lockstep else min(now - self._steered_at, config.period)
        self._steered_at = now
        if (reason := self.reason_to_stop(now)) or decision is None:
            self._steering, self._stopped_at = 0.0, now
            return STOP, reason
        wanted = clamp(decision.steering, -1, 1) if self.phase == Phase.DRIVE else 0.0
        reach = config.max_steering_rate * elapsed if config.max_steering_rate else math.inf
        self._steering = clamp(wanted, self._steering - reach, self._steering + reach)
        throttle, brake = clamp(decision.throttle, 0, 1), clamp(decision.brake, 0, 1)
        self.speed_cap = config.max_speed
        if 0 < config.uncertainty_limit < decision.uncertainty:
            share = max(SLOWEST_WHEN_UNSURE, config.uncertainty_limit / decision.uncertainty)
            self.speed_cap = share * clamp(decision.target_speed, 0, config.max_speed)
        if config.watches_odometry or (config.uncertainty_limit and math.isfinite(self._speed)):
            capped = hold_speed(0.0, self.speed_cap, self._speed)
            throttle, brake = min(throttle, capped.throttle), max(brake, capped.brake)
        speed = clamp(decision.target_speed, 0, self.speed_cap)
        return Command(Controls(self._steering, throttle, brake), speed), ""

    def _is_frozen(self, now: float) -> bool:
        """A still picture is a fault unless the car is known not to have set off yet.

        Once found it stays a fault until the picture changes, or stopping would clear it.
        """
        changed = self._frame.changed
        if now - max(changed, self._stood_at) > self._patience:
            self._frozen_since = changed
        return self._frozen_since == changed
