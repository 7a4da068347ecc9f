"""A scripted stand-in for a person with a gamepad: late, unsteady, and loath to interfere."""

import cmath
import math
from collections import deque

from dqn_driver.task.actions import clamp
from dqn_driver.task.pose import Pose
from dqn_driver.task.scripted import ScriptedDriver

REACTION = (0.3, 0.6)
TREMOR, TREMOR_SECONDS = 0.15, 0.4
# In road widths from the middle, where they saw the car heading. They take over when a wheel
# is about to cross the line.
ALARMING, REASSURING, FORESIGHT = 0.4, 0.15, 0.3
LOST = 0.9  # they have to fetch the car
SHORTEST_SPELL = 1.5
CARRY_SECONDS = 3.0


class ScriptedPerson:
    """They see the car as it was a reaction time ago, and guess the rest."""

    def __init__(self, roads, car, rng, first_seconds):
        self._roads, self._car, self._rng = roads, car, rng
        self._driver, self._seen = ScriptedDriver(roads, car, rng), deque(maxlen=64)
        self._tremor, self._reaction = 0.0, rng.uniform(*REACTION)
        self.drives, self.takeovers, self._drives_for = True, 0, first_seconds

    def start(self, pose):
        self._seen.clear()
        self._driver.start(pose)
        self.drives, self._drives_for = True, max(self._drives_for, SHORTEST_SPELL)

    def steering(self, state, seconds):
        """Asked every `seconds`. None while their hands are off."""
        self._seen.append([state, None])
        since = list(self._seen)[-1 - round(self._reaction / seconds) :]
        (pose, speed, yaw_rate, _), _ = since[0]
        ahead = _moved(pose, speed * FORESIGHT, yaw_rate * FORESIGHT)
        astray = max(self._roads.distance(at.x, at.y) for at in (pose, ahead)) / self._roads.width
        for _, own in since[:-1]:
            turning = yaw_rate if own is None else speed * self._car.curvature(own)
            pose = _moved(pose, speed * seconds, turning * seconds)
        kept = math.exp(-seconds / TREMOR_SECONDS)
        self._tremor = kept * self._tremor + self._rng.normal(0, TREMOR * (1 - kept**2) ** 0.5)
        steering = clamp(self._driver.steer(pose, speed) + self._tremor, -1, 1)
        self._drives_for -= seconds * (speed > 0.1)
        if not self.drives and astray > ALARMING:
            self.drives, self._drives_for = True, SHORTEST_SPELL
            self.takeovers += 1
        elif self.drives and self._drives_for < 0 and astray < REASSURING:
            self.drives, self._reaction = False, self._rng.uniform(*REACTION)
        self._seen[-1][1] = steering if self.drives else None
        return self._seen[-1][1]


def _moved(pose, metres, turn):
    step = cmath.rect(metres, pose.yaw + turn / 2)
    return Pose(pose.x + step.real, pose.y + step.imag, pose.yaw + turn)
