"""The rules of the safety node: whether the vehicle may move, and how much."""

import math
from enum import Enum

from dqn_driver.core.settings import Settings, names, setting
from dqn_driver.task.actions import STOP, Command, Controls, capped, clamp, paced
from dqn_driver.task.clocks import Clock
from dqn_driver.task.decision import Decision, Stage
from dqn_driver.task.person import STANDING, Control, Person

TICK_SECONDS = 0.02
# The stop is decided this early, so that it has gone out by the watchdog's time.
MARGIN_SECONDS = 2 * TICK_SECONDS
PULL_AWAY_SECONDS = 2.0
# A car that stood still would see the same doubtful view for ever.
SLOWEST_WHEN_UNSURE = 0.3
# A real vehicle rides out one stop this short, but not another soon after it.
MOMENT_SECONDS, SOON_SECONDS = 0.3, 10.0
# Its inputs must have been sound for this long before it is armed.
PROVING_SECONDS = 0.5
UNFAMILIAR_FRAMES = 3
# These hold even while decisions keep coming.
LASTING_FAULTS = names(
    "camera_slow camera_late camera_dark camera_white camera_blank camera_static"
)


class Phase(str, Enum):
    """What a training episode needs of a car that runs by itself."""

    HOLD = "hold"
    HAND_BACK = "hand_back"  # held, and not to move again until a person says so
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
    min_familiarity: float = setting(
        0.5, "A real vehicle stops on scenes less like the policy's training; 0 is never.", 0, 1
    )
    require_odometry: bool = setting(
        False, "Stop without odometry, even if commands are speeds; `odom_topic:=` turns it on."
    )


def is_stricter(name: str, value: float) -> bool:
    """Than a real vehicle's default."""
    default = getattr(SafetySettings, name)
    if name in ("watchdog", "max_speed", "max_steering_rate", "armed"):
        return 0 < value < default
    return value > default


class Gate:
    """A simulator's gate: when a fault clears, the car drives on."""

    def __init__(
        self, settings: SafetySettings, clock: Clock, needs_speed: bool, phase: Phase = Phase.DRIVE
    ) -> None:
        self.armed, self.speed_cap, self.phase = settings.armed, settings.max_speed, phase
        self.emergency_stop, self.camera_fault, self.disarmed_by = False, "", ""
        self.hold = ""  # a reason to stand still that only the node can see
        self.watches_odometry = (needs_speed or settings.require_odometry) and clock.coasts
        self._settings, self._clock = settings, clock
        self._patience = clock.patience - MARGIN_SECONDS
        self.decision: Decision | None = None
        self.person: Person | None = None  # one who may take over
        self.control = Control()  # as of the last command, on a vehicle that is training
        self._speed = math.nan
        self._odometry_at = self._stood_at = self._stopped_at = -math.inf
        self._frozen_since: float | None = None
        self._steering, self._steered_at, self._paced = 0.0, -math.inf, 0.0

    def on_odometry(self, speed: float, now: float) -> None:
        self._speed, self._odometry_at = speed, now
        # A simulator with no sensor noise shows one picture until its car has pulled away.
        pulling_away = self._changed <= self._stopped_at > now - PULL_AWAY_SECONDS
        if speed < STANDING and pulling_away:
            self._stood_at = now

    def on_decision(self, decision: Decision) -> None:
        self.decision = decision

    def on_phase(self, phase: Phase) -> None:
        self.phase = phase

    def can_arm(self, now: float) -> bool:
        return True

    def arm(self, now: float) -> str:
        """Returns the fault that prevents it, if any."""
        self.armed = not self.emergency_stop
        return "" if self.armed else "emergency_stop"

    def disarm(self, fault: str = "") -> None:
        self.armed, self.disarmed_by = False, fault

    def reason_to_stop(self, now: float) -> str:
        """Empty if the vehicle may move."""
        fault = self.fault(now)
        if self.emergency_stop:
            return "emergency_stop"
        return fault or (self._reason_to_wait(now) if self.armed else "disarmed")

    def _reason_to_wait(self, now: float) -> str:
        """A stop that is no fault."""
        return "resetting" if self.phase in (Phase.HOLD, Phase.HAND_BACK) else ""

    def fault(self, now: float) -> str:
        frozen, decision = self._is_frozen(now), self.decision
        if self.hold or self.camera_fault in LASTING_FAULTS:
            return self.hold or self.camera_fault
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
        return "camera_frozen" if frozen else ""

    def command(self, now: float) -> tuple[Command, str]:
        """What to send now, and the reason if that is a stop."""
        decision = self.decision
        elapsed = self._clock.elapsed(now - self._steered_at)
        self._steered_at = now
        if (reason := self.reason_to_stop(now)) or decision is None:
            self._steering, self._stopped_at = 0.0, now
            return STOP, reason
        return self._moving(decision, elapsed, now), ""

    def _moving(self, decision: Decision, elapsed: float, now: float) -> Command:
        settings = self._settings
        wanted = self._wanted(decision, elapsed)
        reach = settings.max_steering_rate * elapsed if settings.max_steering_rate else math.inf
        self._steering = clamp(wanted, self._steering - reach, self._steering + reach)
        throttle, brake = clamp(decision.throttle, 0, 1), clamp(decision.brake, 0, 1)
        self.speed_cap = self._fastest
        if 0 < settings.uncertainty_limit < decision.uncertainty:
            share = max(SLOWEST_WHEN_UNSURE, settings.uncertainty_limit / decision.uncertainty)
            self.speed_cap = share * clamp(decision.target_speed, 0, self._fastest)
        controls = Controls(self._steering, throttle, brake)
        is_slowed = self.speed_cap < decision.target_speed and math.isfinite(self._speed)
        if self.watches_odometry or is_slowed:
            controls = capped(controls, self.speed_cap, self._speed)
        return Command(controls, clamp(decision.target_speed, 0, self.speed_cap))

    @property
    def _fastest(self) -> float:
        return self._settings.max_speed

    def _wanted(self, decision: Decision, elapsed: float) -> float:
        if self.phase != Phase.DRIVE:
            self._paced = 0.0
            return 0.0
        cap, is_teachers = self._settings.max_speed, decision.stage == Stage.SUPERVISED
        pace = 1.0 if is_teachers else cap / max(cap, decision.target_speed)
        before = self._paced if decision.position else 0.0
        self._paced = paced(before, clamp(decision.steering, -1, 1), pace, elapsed)
        return self._paced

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


class RealGate(Gate):
    """A real vehicle's: it is armed only with sound inputs, and a fault disarms it."""

    def __init__(self, settings: SafetySettings, clock: Clock, needs_speed: bool) -> None:
        super().__init__(settings, clock, needs_speed)
        self._arms_once, self.armed = settings.armed, False
        self._last_fault, self._unfamiliar = "policy_silent", 0
        self._looked_at = self._last_stop = -math.inf
        self._sound_since = self._faulty_since = math.inf

    def on_decision(self, decision: Decision) -> None:
        super().on_decision(decision)
        is_familiar = not decision.familiarity < self._settings.min_familiarity
        self._unfamiliar = 0 if is_familiar else self._unfamiliar + 1

    def can_arm(self, now: float) -> bool:
        self._follow(now)
        return now - self._sound_since >= PROVING_SECONDS

    def arm(self, now: float) -> str:
        if not (self.can_arm(now) or self.emergency_stop):
            return self._last_fault
        self._arms_once, self._last_stop, self.disarmed_by = False, -math.inf, ""
        return super().arm(now)

    def disarm(self, fault: str = "") -> None:
        super().disarm(fault)
        self._arms_once = False

    def fault(self, now: float) -> str:
        is_strange = self._unfamiliar >= UNFAMILIAR_FRAMES
        return super().fault(now) or ("unfamiliar_scene" if is_strange else "")

    def reason_to_stop(self, now: float) -> str:
        if self._arms_once:
            self.arm(now)
        self._follow(now)
        return super().reason_to_stop(now)

    def _follow(self, now: float) -> None:
        if self.armed and now - self._looked_at > self._clock.patience:
            self.disarm("safety_frozen")
        self._looked_at = now
        if not (fault := self.fault(now)):
            self._sound_since, self._faulty_since = min(self._sound_since, now), math.inf
            return
        is_new = self._faulty_since > now
        self._last_fault, self._sound_since = fault, math.inf
        self._faulty_since = min(self._faulty_since, now)
        is_repeated = is_new and now - self._last_stop < SOON_SECONDS
        if self.armed and (is_repeated or now - self._faulty_since > MOMENT_SECONDS):
            self.disarm(fault)
        self._last_stop = now
