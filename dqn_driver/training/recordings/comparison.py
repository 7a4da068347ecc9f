"""A policy beside the driver, on steps in replay memory. A run keeps one for its report."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from dqn_driver.agents.replay import Replay
from dqn_driver.core.files import read_bytes, write_atomically
from dqn_driver.core.formats import Format
from dqn_driver.policy.actor import Actor
from dqn_driver.policy.file import Policy
from dqn_driver.policy.stacker import Stack
from dqn_driver.task.steering_errors import SteeringErrors

COMPARISON = Format("comparison", 1, [])
MAX_BYTES = 2**30


class Comparison(NamedTuple):
    frames: np.ndarray
    states: np.ndarray
    seconds: np.ndarray  # since the recording began
    recorded: np.ndarray
    steering: np.ndarray
    speed_errors: np.ndarray

    @classmethod
    def of(cls, policy: Policy, replay: Replay, slots: np.ndarray) -> "Comparison":
        """The policy is shown its own past commands, and never the driver's."""
        actor, frames = Actor(policy.settings, policy.network()), replay.frames(slots)
        follows = (np.diff(slots, prepend=-2) == 1) & (replay["step"][slots] > 0)
        speeds = replay["speed"][slots]
        decisions = [
            actor.decide(Stack(stack, int(goes_on)), speed)
            for stack, goes_on, speed in zip(frames, follows, speeds.tolist(), strict=True)
        ]
        return cls(
            frames,
            np.array([decision.state for decision in decisions]),
            replay["x"][slots],
            replay["steering"][slots],
            np.array([decision.steering for decision in decisions]),
            np.array([decision.target_speed for decision in decisions]) - speeds,
        )

    @classmethod
    def load(cls, path: Path) -> "Comparison":
        _, arrays = COMPARISON.decode(read_bytes(path, "comparison", MAX_BYTES), str(path))
        return cls(**arrays)

    def save(self, path: Path) -> None:
        write_atomically(path, COMPARISON.encode({}, self._asdict()))

    def errors(self) -> SteeringErrors:
        errors = SteeringErrors()
        for row in np.column_stack([self.recorded, self.steering, self.speed_errors]).tolist():
            errors.add(*row)
        return errors
