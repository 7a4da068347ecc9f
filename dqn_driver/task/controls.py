"""What a driver commands, and the table of actions that a network chooses from."""

from typing import NamedTuple

from dqn_driver.config.policy import ActionSettings


class Controls(NamedTuple):
    """Steering from -1 to 1, positive to the right as in AirSim; pedals from 0 to 1."""

    steering: float
    throttle: float
    brake: float


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))


def hold_speed(steering: float, target: float, speed: float) -> Controls:
    """Proportional pedals, gentle enough to stay steady behind a few steps of delay."""
    if target <= 0:
        return Controls(steering, 0.0, 1.0)
    pedal = 0.022 * target + 0.5 * (target - speed)
    return Controls(steering, clamp(pedal, 0.0, 1.0), clamp(-pedal - 0.1, 0.0, 1.0))


class ActionTable:
    """Each action is a row: steering and speed, or the numbers of a Gymnasium action."""

    def __init__(self, settings: ActionSettings) -> None:
        self._on_off = settings.pedal_rule == "on_off"
        self.rows: list[tuple[float, ...]]
        if size := settings.action_size:
            values = settings.action_values
            self.rows = [values[at : at + size] for at in range(0, len(values), size)]
        else:
            speeds = filter(None, (settings.target_speed, settings.sprint_speed))
            self.rows = [
                (steering, speed) for speed in speeds for steering in settings.steering_values
            ]
        self.steering = [row[0] for row in self.rows]
        self.speeds = [0.0 if size else row[1] for row in self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def controls(self, action: int, speed: float) -> Controls:
        steering, target = self.steering[action], self.speeds[action]
        if self._on_off:
            return Controls(steering, float(speed <= target), float(speed > target))
        return hold_speed(steering, target, speed)

    def nearest(self, steering: float) -> int:
        return min(range(len(self)), key=lambda action: abs(self.steering[action] - steering))

    def mirrored(self) -> list[int] | None:
        """Each action's mirror image, or None if the table is not symmetric."""
        images = [(-row[0], *row[1:]) for row in self.rows]
        return [self.rows.index(row) for row in images] if set(images) <= set(self.rows) else None
