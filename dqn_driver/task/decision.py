"""What a policy decided on one frame."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from dqn_driver.task.actions import Action, Controls

NOTHING = np.zeros(0, np.float32)


class Stage(IntEnum):
    TESTING = 0
    LEARNING = 1
    SUPERVISED = 2


@dataclass
class Decision:
    steering: float
    throttle: float
    brake: float
    target_speed: float
    action: int  # for a continuous command, the nearest
    explored: bool
    weights_version: int
    q: np.ndarray  # each action's value or logit; or the greedy continuous command
    state: np.ndarray  # besides frames: recent steering, newest first; any speed; any memory
    stage: int = Stage.TESTING
    command: np.ndarray = field(default_factory=NOTHING.copy)
    uncertainty: float = 0.0  # the standard deviation of the chosen action's value
    samples: np.ndarray = field(default_factory=NOTHING.copy)  # rows of equally likely values
    position: int = 0  # of the frame, since its stack last started afresh
    # On this host's monotonic clock: when the frame came, and when the picture last changed.
    received: float = -math.inf
    changed: float = -math.inf
    familiarity: float = math.nan  # of the scene, from 0 to 1, if the policy file can tell

    @property
    def controls(self) -> Controls:
        return Controls(self.steering, self.throttle, self.brake)

    @property
    def choice(self) -> Action:
        return self.command if len(self.command) else self.action
