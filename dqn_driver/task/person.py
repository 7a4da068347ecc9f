"""A person at the controls: when they have the car, and when they have handed it to the policy."""

import math
from dataclasses import dataclass
from enum import IntEnum

from dqn_driver.task.actions import STOP, Command, Controls, clamp

DEAD_ZONE = 0.1
# A stick passes through the middle on its way to reverse, which is not letting go.
CENTRED_SECONDS = 0.25
STANDING = 0.05
COASTING = 0.01


class Driver(IntEnum):
    NOBODY = 0
    POLICY = 1
    PERSON = 2


@dataclass
class Control:
    """Who has the car, and what it is being sent."""

    driver: int = Driver.NOBODY
    is_ready: bool = False  # armed, and handed over by any person
    steering: float = 0.0
    speed: float = 0.0

    @property
    def is_example(self) -> bool:
        """Standing and reversing are not among the actions, so they teach nothing."""
        return self.driver == Driver.PERSON and self.speed > STANDING


class Person:
    def __init__(self, cruising_speed: float, silence: float) -> None:
        """After `silence` seconds, commands have been let go of, and a gamepad is lost."""
        self._cruising_speed, self._silence = cruising_speed, silence
        self.has_driven = False  # forwards, since the car was last given back to them
        self.has_left = False  # their publisher has gone
        self._command, self._held_until, self._lost_at = STOP, -math.inf, math.inf

    def on_command(self, command: Command, now: float) -> None:
        (steering, throttle, brake), speed = command
        if math.isnan(speed):  # it has pedals
            speed = 0.0 if brake else throttle * self._cruising_speed or COASTING
        self._hold(steering, speed, now + self._silence)

    def on_gamepad(self, left: float, forwards: float, is_pressed: bool, now: float) -> None:
        """Any button parks the car, until it is next driven forwards."""
        self._lost_at = now + self._silence
        if is_pressed or not math.isfinite(left + forwards):
            self._hold(0.0, 0.0, math.inf)
            self.has_driven = False
        elif max(abs(left), abs(forwards)) >= DEAD_ZONE:
            speed = 0.0 if abs(forwards) < DEAD_ZONE else forwards * self._cruising_speed
            self._hold(-clamp(left, -1, 1), speed, math.inf)
        else:
            self._command = STOP
            self._held_until = min(self._held_until, now + CENTRED_SECONDS)

    def command(self, now: float) -> Command | None:
        """None once they have let go."""
        return self._command if now < self._held_until and not self.is_lost(now) else None

    def is_lost(self, now: float) -> bool:
        return self.has_left or now > self._lost_at

    def _hold(self, steering: float, speed: float, until: float) -> None:
        is_sound = math.isfinite(steering + speed)
        self._command = Command(Controls(steering, 0.0, 0.0), speed) if is_sound else STOP
        self._held_until = until
        self.has_driven |= self._command.speed > STANDING
