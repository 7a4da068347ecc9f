"""Deciding step by step: the policy's memory of its own commands, and exploration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dqn_driver.config.policy import PolicySettings
from dqn_driver.perception.stacker import Stack
from dqn_driver.task.controls import ActionTable, Controls

TYPICAL_SPEED = 10.0
Network = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Brief(NamedTuple):
    """How the trainer wants one version of the weights to be driven."""

    weights_version: int = 0
    epsilon: float = 0.0


@dataclass
class Decision:
    steering: float
    throttle: float
    brake: float
    target_speed: float
    action: int
    explored: bool
    weights_version: int
    q: np.ndarray
    state: np.ndarray  # besides frames: recent steering, newest first, and then any speed

    @property
    def controls(self) -> Controls:
        return Controls(self.steering, self.throttle, self.brake)


class Actor:
    def __init__(self, settings: PolicySettings, network: Network, seed: int = 0) -> None:
        self.actions = ActionTable(settings)
        self._seed, self._speed_input = seed, settings.speed_input
        self._history = np.zeros(settings.command_history, np.float32)
        self.use(network, Brief())

    def use(self, network: Network, brief: Brief) -> None:
        self._network, self.brief = network, brief
        # Seeded by version, so that exploration has no state for a checkpoint to carry.
        self._rng = np.random.default_rng([self._seed, brief.weights_version])

    def decide(self, stack: Stack, speed: float) -> Decision:
        if stack.position == 0:
            self._history.fill(0)
        state = self._history.copy()
        if self._speed_input:
            state = np.append(state, np.float32(speed / TYPICAL_SPEED))
        q = self._network(stack.frames, state)
        explored = self.brief.epsilon > 0 and self._rng.random() < self.brief.epsilon
        action = int(self._rng.integers(len(q)) if explored else q.argmax())
        controls = self.actions.controls(action, speed)
        self._history[1:] = self._history[:-1]
        self._history[:1] = controls.steering
        target_speed, version = self.actions.speeds[action], self.brief.weights_version
        return Decision(*controls, target_speed, action, explored, version, q, state)
