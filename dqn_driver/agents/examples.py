"""A person's driving as expert labels, on views shifted to places where they never drove."""

import math
from typing import NamedTuple

import numpy as np

from dqn_driver.agents.image_shift import shifted
from dqn_driver.agents.replay import Replay
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.task.actions import ActionTable
from dqn_driver.task.decision import Stage


class Examples(NamedTuple):
    frames: np.ndarray
    states: np.ndarray
    labels: np.ndarray  # of each action


def draw_examples(
    replay: Replay, settings: LearnerSettings, actions: ActionTable, rng: np.random.Generator
) -> Examples | None:
    """Labels fall with the square of the steering's error, so the best action is the mean."""
    if not len(taught := np.flatnonzero(replay["stage"][: len(replay)] == Stage.SUPERVISED)):
        return None
    slots = rng.choice(taught, settings.batch_size)
    # The far rows show the heading, and the near ones also the place on the road.
    far, aside = rng.uniform(-settings.view_shift, settings.view_shift, (2, len(slots), 1))
    frames = shifted(replay.frames(slots), np.array([far, far + aside]))
    # A view that is turned is put right by turning the wheels as far.
    turn = (far + aside / 2) * 2 * math.tan(math.radians(settings.sim_fov) / 2)
    steering = replay["steering"][slots, None] + turn / settings.steering_limit
    if settings.mirror == "true":
        half = len(slots) // 2
        frames[:half], steering[:half] = frames[:half, :, :, ::-1], -steering[:half]
    labels = -((np.array(actions.steering) - steering.clip(-1, 1)) ** 2)
    # Another step's past commands, or copying the last would pass for driving.
    states = replay["state"][rng.choice(taught, len(slots))]
    return Examples(frames, states, labels.astype(np.float32))
