"""A person's driving as expert labels, on views shifted to places where they never drove."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dqn_driver.agents.image_shift import shifted
from dqn_driver.agents.replay import NO_STEP, Replay
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.task.actions import ActionTable
from dqn_driver.task.decision import Stage

# The stage of recorded steps that imitation keeps back to validate on.
HELD_OUT = Stage.LEARNING
# An error of the whole range of speeds counts as much as this error of steering.
SPEED_WEIGHT = 0.5
# A view that is turned is put right by turning the wheels as far. The drivers of real recordings
# turn them this share as far.
RECORDED_RECOVERY = 0.35
STEADIED_STEPS = 4
# A step aside moves the near rows this many times as far as a likely turn moves them all.
ASIDE, RECORDED_ASIDE = 2.5, 1.0


class Examples(NamedTuple):
    frames: np.ndarray
    states: np.ndarray
    labels: np.ndarray  # of each action


def places_of(actions: ActionTable, steering: ArrayLike, speeds: ArrayLike) -> np.ndarray:
    """Rows of steering and speed, in units that make their errors count alike."""
    low, high = min(actions.speeds), max(actions.speeds)
    paces = (np.clip(speeds, low, high) - (low + high) / 2) / (high - low or 1)
    return np.column_stack([np.clip(steering, -1, 1), SPEED_WEIGHT * paces])


def draw_examples(
    replay: Replay, settings: LearnerSettings, actions: ActionTable, rng: np.random.Generator
) -> Examples | None:
    """Labels fall with the square of the action's error, so the best action is the mean."""
    stages = replay["stage"][: len(replay)]
    taught = np.flatnonzero(stages != HELD_OUT if settings.imitate else stages == Stage.SUPERVISED)
    if not len(taught):
        return None
    slots = rng.choice(taught, settings.batch_size)
    steering = _intended(replay, slots)
    # The far rows show the heading, and the near ones also the place on the road.
    far, aside = rng.uniform(-settings.view_shift, settings.view_shift, (2, len(slots), 1))
    aside *= RECORDED_ASIDE if settings.imitate else ASIDE
    frames = shifted(replay.frames(slots), np.array([far, far + aside]))
    turn = (far + aside / 2)[:, 0] * 2 * math.tan(math.radians(settings.sim_fov) / 2)
    steering += (RECORDED_RECOVERY if settings.imitate else 1) * turn / settings.steering_limit
    if settings.mirror == "true":
        half = len(slots) // 2
        frames[:half], steering[:half] = frames[:half, :, :, ::-1], -steering[:half]
    wanted = places_of(actions, steering, replay["speed"][slots])
    errors = places_of(actions, actions.steering, actions.speeds) - wanted[:, None]
    # Another step's past commands, or copying the last would pass for driving.
    states = replay["state"][rng.choice(taught, len(slots))]
    return Examples(frames, states, -(errors**2).sum(axis=2, dtype=np.float32))


def _intended(replay: Replay, slots: np.ndarray) -> np.ndarray:
    """A hand shakes about what it means, and the steps around show what that was."""
    total, earlier = np.zeros(len(slots)), replay["predecessor"][slots]
    slots = np.where(earlier >= replay.added - len(replay), earlier % replay.capacity, slots)
    for _ in range(STEADIED_STEPS):
        total += replay["steering"][slots]
        slots = np.where(replay["successor"][slots] == NO_STEP, slots, replay.following(slots))
    return total / STEADIED_STEPS
