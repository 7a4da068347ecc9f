"""The actors that feed a trainer: whom it admits, what went missing, and when weights are due."""

import math
import time
from typing import Any

import numpy as np

from dqn_driver.agents.steps import Origin, layout_of, open_steps, step_dtype, steps_in
from dqn_driver.core.errors import UserError
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.task.actions import ActionTable
from dqn_driver.training.config import Config, vehicle_of

MAX_SOURCES = 100_000
REFUSALS_KEPT = 100
# Steps that were recorded before a setting existed had its default.
_USUAL_LAYOUT = layout_of(PolicySettings())


class ActorRegistry:
    def __init__(self, config: Config) -> None:
        self.lost = 0
        self.expected: dict[str, int] = {}  # each source's next serial number
        self.refused: dict[str, str] = {}
        self._config, self._dtype, self._layout = config, step_dtype(config), layout_of(config)
        self._actions = len(ActionTable(config))
        self._versions: dict[str, int] = {}
        self._clock = vehicle_of(config).clock
        self._published_at = self._busy_at = self._heard_at = time.monotonic()

    def admit(self, data: bytes) -> tuple[str, np.ndarray]:
        """The sender, and the steps of its batch that have not been seen before."""
        origin, columns = open_steps(data)
        source = origin.source
        if reason := self._objection(origin):
            self.refused[source] = reason
            self.refused = dict(list(self.refused.items())[-REFUSALS_KEPT:])
            raise UserError(f"actor {source} is turned away: {reason}")
        # A damaged batch leaves a gap, which the next one shows.
        steps, expected = (
            steps_in(columns, self._dtype, self._actions),
            self.expected.get(source, 0),
        )
        self.lost += max(0, origin.first - expected)
        self.expected[source] = max(expected, origin.first + len(steps))
        if len(steps := steps[max(0, expected - origin.first) :]):
            self._versions[source] = int(steps["weights_version"][-1])
            self._heard_at = time.monotonic()
        return source, steps

    def weights_are_due(self, published: int) -> bool:
        behind = published - min(self._versions.values(), default=published)
        driven = self._heard_at - self._published_at
        return bool(self._versions) and self._clock.weights_are_due(behind, driven)

    def give_up_waiting(self) -> bool:
        """Forgets several actors that have stalled; returns whether there were any."""
        is_late = time.monotonic() - self._busy_at > self._clock.straggler_seconds
        if has_stalled := bool(is_late and self._config.trainer_namespace and self._versions):
            self._versions.clear()
        return has_stalled

    def hurry(self) -> None:
        """The next weights are wanted as soon as the clock allows."""
        self._published_at = -math.inf

    def note_work(self) -> None:
        """The trainer's own time is not held against the actors."""
        self._busy_at = time.monotonic()

    def note_publication(self) -> None:
        self._published_at = self._busy_at = time.monotonic()

    def _objection(self, origin: Origin) -> str:
        if origin.run_id != self._config.run_id:
            return "it belongs to another run"
        if origin.source not in self.expected and len(self.expected) >= MAX_SOURCES:
            return f"this run has met its limit of {MAX_SOURCES:,} actors"
        return disagreement(_USUAL_LAYOUT | origin.layout, self._layout)


def disagreement(theirs: dict[str, Any], trainers: dict[str, Any]) -> str:
    """Empty if an actor has all of the trainer's settings."""
    differing = [name for name, value in trainers.items() if theirs.get(name) != value]
    return "; ".join(f"its {name} must be the trainer's {trainers[name]!r}" for name in differing)
