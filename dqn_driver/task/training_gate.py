"""The gate of a real vehicle that is training: all the same rules, and a person's right of way."""

from dqn_driver.core.settings import names
from dqn_driver.task.actions import Command, clamp, hold_speed
from dqn_driver.task.clocks import Clock
from dqn_driver.task.decision import Decision
from dqn_driver.task.gate import Phase, RealGate, SafetySettings
from dqn_driver.task.person import STANDING, Control, Driver, Person

# A learner gets these by driving into a wall. They stop the policy, and leave the car armed, so
# that it can be backed away or reset.
BLINDED = names("camera_frozen camera_dark camera_white camera_blank")
SETTING_OFF_SECONDS = 1.0


class TrainingGate(RealGate):
    def __init__(
        self, settings: SafetySettings, clock: Clock, needs_speed: bool, person: Person | None
    ) -> None:
        super().__init__(settings, clock, needs_speed)
        self.person, self.phase, self._blinded = person, Phase.HOLD, ""
        self._taught_speed = 0.0

    def on_odometry(self, speed: float, now: float) -> None:
        super().on_odometry(speed, now)
        if speed < STANDING:  # the referee deals with a car that has stalled
            self._stood_at = max(self._stood_at, now)

    def on_phase(self, phase: Phase) -> None:
        super().on_phase(phase)
        if phase == Phase.HAND_BACK and self.person:
            self.person.has_driven = False
        elif phase == Phase.HAND_BACK and self.armed:
            self.disarm()

    def fault(self, now: float) -> str:
        fault = super().fault(now)
        self._blinded = fault if fault in BLINDED else ""
        if self.person and self.person.is_lost(now):
            return "gamepad_lost"
        return "" if self._blinded else fault

    def command(self, now: float) -> tuple[Command, str]:
        command, reason = super().command(now)
        person = self.person
        if person and (self._blinded or not self.armed):
            person.has_driven = False
        if abs(command.speed) <= STANDING:  # a simulator's picture stands when its car does
            self._stood_at = now + SETTING_OFF_SECONDS
        driver = Driver.PERSON if person and person.command(now) else Driver.POLICY
        is_ready = self.armed and (not person or person.has_driven)
        self.control = Control(
            Driver.NOBODY if reason else driver, is_ready, command.controls.steering, command.speed
        )
        return command, reason

    def _reason_to_wait(self, now: float) -> str:
        if self.person and self.person.command(now):
            return ""
        if self.person and not (self.person.has_driven or self._blinded):
            return "waiting_for_person"
        return self._blinded or super()._reason_to_wait(now)

    def _moving(self, decision: Decision, elapsed: float, now: float) -> Command:
        if not (self.person and (given := self.person.command(now))):
            return super()._moving(decision, elapsed, now)
        self.speed_cap = cap = self._settings.max_speed
        controls, speed = given.controls, clamp(given.speed, -cap, cap)
        self._steering = self._paced = clamp(controls.steering, -1, 1)
        self._taught_speed = max(self._taught_speed, speed)
        if self.watches_odometry:
            controls = hold_speed(controls.steering, speed, self._speed)
        return Command(controls, speed)

    @property
    def _fastest(self) -> float:
        """The policy is never quicker than its teacher has been."""
        return min(super()._fastest, self._taught_speed) if self.person else super()._fastest
