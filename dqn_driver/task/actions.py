"""What a driver commands, and the table of actions that a network chooses from."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.settings import Settings, setting


class ActionSettings(Settings):
    """Actions"""

    steering_values: tuple[float, ...] = setting(
        (-1.0, -0.5, 0.0, 0.5, 1.0), "The steering of each action; positive is right.", -1, 1
    )
    target_speed: float = setting(9.0, "Speed that throttle and brake hold, in m/s.", 0.05, 60)
    sprint_speed: float = setting(
        0.0, "If not 0, a second speed that the network may choose.", 0, 60
    )
    speed_steps: int = setting(
        2, "Speeds to choose from, up to `sprint_speed`.", 2, 16, needs="sprint_speed"
    )
    brake: bool = setting(False, "Whether one more action stops the car; `obstacles` brings it.")
    turns: bool = setting(False, "Whether the policy is told which way to go at junctions.")
    continuous: bool = setting(False, "")
    action_mask: tuple[int, ...] = setting(
        (1,), "For each action, 1 if it is allowed; a single 1 allows all.", 0, 1
    )
    max_steering_step: float = setting(
        0.0, "If not 0, allows only steering within this of the last.", 0, 2
    )
    pedal_rule: str = setting(
        "proportional", "How that speed is held.", choices=("proportional", "on_off")
    )
    command_history: int = setting(2, "Own recent commands that the network sees.", 0, 16)
    speed_input: bool = setting(False, "Whether the network also sees the car's speed.")
    action_size: int = setting(0, "", 0, 10)
    action_values: tuple[float, ...] = setting(
        (0.0,), "Gymnasium actions, one after another; a grid by default.", -1e9, 1e9
    )
    action_repeat: int = setting(1, "Gymnasium steps for which each action is held.", 1, 100)


class Controls(NamedTuple):
    """Steering from -1 to 1, positive to the right as in AirSim; pedals from 0 to 1."""

    steering: float
    throttle: float
    brake: float


class Command(NamedTuple):
    """Both ways of asking for speed; each vehicle takes the one that it understands."""

    controls: Controls
    speed: float


STOP = Command(Controls(0.0, 0.0, 1.0), 0.0)
# About how long a car takes to answer its steering.
ANSWER_SECONDS = 0.3
# Finest about the middle, where most driving is.
FINE_STEERING = tuple(round(i / 15 * abs(i / 15) ** 0.5, 3) for i in range(-15, 16))


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))


def hold_speed(steering: float, target: float, speed: float) -> Controls:
    """Proportional pedals, gentle enough to stay steady behind a few steps of delay."""
    if target <= 0:
        return Controls(steering, 0.0, 1.0)
    pedal = 0.022 * target + 0.5 * (target - speed)
    return Controls(steering, clamp(pedal, 0.0, 1.0), clamp(-pedal - 0.1, 0.0, 1.0))


def capped(controls: Controls, cap: float, speed: float) -> Controls:
    gentlest = hold_speed(controls.steering, cap, speed)
    return gentlest._replace(
        throttle=min(controls.throttle, gentlest.throttle),
        brake=max(controls.brake, gentlest.brake),
    )


def paced(steering: float, wanted: float, pace: float, seconds: float) -> float:
    """Moves the steering on, for a car held to `pace` times the speed that it learnt at.

    A policy turns early, by the distance that its car covers while the steering answers. A slower
    car covers less, and would cut the corner, so its steering is slowed to take that distance.
    """
    lag = ANSWER_SECONDS * (1 / pace - 1)
    return wanted if lag <= 0 else steering + (wanted - steering) * seconds / (seconds + lag)


# A row of the table; or, if actions are continuous, a command with each number from -1 to 1.
Action = int | np.ndarray


def action_of(step: np.void) -> Action:
    return step["command"] if len(step["command"]) else int(step["action"])


class ActionTable:
    """Each action is a row: steering and speed, or the numbers of a Gymnasium action.

    A continuous command spans each column that varies, from its lowest value to its highest.
    """

    def __init__(self, settings: ActionSettings) -> None:
        self._settings = settings
        self.rows: list[tuple[float, ...]]
        if size := settings.action_size:
            refuse_if(
                len(settings.action_values) % size, f"action_values must come in rows of {size}"
            )
            values = settings.action_values
            self.rows = [values[at : at + size] for at in range(0, len(values), size)]
        else:
            count = settings.speed_steps if settings.sprint_speed else 1
            speeds = np.linspace(settings.target_speed, settings.sprint_speed, count).tolist()
            self.rows = [
                (steering, speed) for speed in speeds for steering in settings.steering_values
            ]
            self.rows += [(0.0, 0.0)] * settings.brake
        self.steering = [row[0] for row in self.rows]
        self.speeds = [0.0 if size else row[1] for row in self.rows]
        self._table = np.array(self.rows)
        self._low, self._span = self._table.min(axis=0), np.ptp(self._table, axis=0)
        # The first column, from -1 to 1.
        self.locks = 2 * (self._table[:, 0] - self._low[0]) / (self._span[0] or 1) - 1
        self._varying = np.flatnonzero(self._span)
        self.command_size = len(self._varying) * settings.continuous
        if len(settings.action_mask) not in (1, len(self)) or not any(settings.action_mask):
            raise UserError(f"action_mask needs a 0 or 1 for each of {len(self)} actions, and a 1")
        self._mask = np.resize(np.array(settings.action_mask, bool), len(self))
        self._is_masked = bool(settings.max_steering_step) or not self._mask.all()
        if settings.max_steering_step and (size or not settings.command_history):
            raise UserError("max_steering_step needs a car, and a command_history of at least 1")
        refuse_if(settings.continuous and settings.brake, "continuous actions take no brake")
        if settings.continuous and (self._is_masked or not self.command_size):
            raise UserError("continuous actions need a range to vary over, and take no mask")

    def __len__(self) -> int:
        return len(self.rows)

    def row(self, action: Action) -> tuple[float, ...]:
        if isinstance(action, np.ndarray):
            return tuple(self.rows_of(action).tolist())
        return self.rows[action]

    def rows_of(self, commands: np.ndarray) -> np.ndarray:
        shares = np.zeros((*commands.shape[:-1], len(self._low)))
        shares[..., self._varying] = (commands.clip(-1, 1) + 1) / 2
        return self._low + shares * self._span

    def commands_of(self, rows: np.ndarray) -> np.ndarray:
        shares = (rows - self._low)[..., self._varying] / self._span[self._varying]
        return (2 * shares - 1).clip(-1, 1).astype(np.float32)

    def speed(self, action: Action) -> float:
        return 0.0 if self._settings.action_size else self.row(action)[1]

    def controls(self, action: Action, speed: float) -> Controls:
        steering, target = self.row(action)[0], self.speed(action)
        if self._settings.pedal_rule == "on_off" and target:
            return Controls(steering, float(speed <= target), float(speed > target))
        return hold_speed(steering, target, speed)

    def nearest(self, steering: float, speed: float | None = None) -> int:
        """The brake is nearest only to a stop."""
        if self._settings.brake and speed is not None and speed <= 0:
            return len(self) - 1
        speed = speed or 0.0
        gaps = zip(self.steering[: len(self) - self._settings.brake], self.speeds, strict=False)
        return min((abs(s - steering), abs(v - speed), i) for i, (s, v) in enumerate(gaps))[2]

    def allowed(self, states: np.ndarray) -> np.ndarray | None:
        """Which actions may be taken in each state; None if all always may."""
        if not self._is_masked:
            return None
        if not (step := self._settings.max_steering_step):
            return np.broadcast_to(self._mask, (*states.shape[:-1], len(self)))
        gaps = np.where(self._mask, np.abs(self._table[:, 0] - states[..., :1]), np.inf)
        # The nearest is always allowed, so that there is something to do.
        return gaps <= np.maximum(step + 1e-6, gaps.min(axis=-1, keepdims=True))

    def mirrored_steering(self, steering: Any) -> Any:
        """Gymnasium's choices are numbered, so their middle need not be 0."""
        middle = self._low[0] + self._span[0] / 2 if self._settings.action_size else 0.0
        return 2 * middle - steering

    @cached_property
    def mirrored(self) -> list[int] | None:
        """Each action's mirror image, or None if the allowed actions are not symmetric."""
        images = [(self.mirrored_steering(row[0]), *row[1:]) for row in self.rows]
        if not (set(images) <= set(self.rows) and self._span[0]):
            return None
        order = [self.rows.index(row) for row in images]
        return order if (self._mask[order] == self._mask).all() else None
