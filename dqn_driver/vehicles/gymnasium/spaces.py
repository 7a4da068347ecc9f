"""The settings that suit a Gymnasium environment's observations and actions."""

import itertools
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from dqn_driver.core.errors import UserError

LARGEST_FRAME = 48
MAX_VECTOR = 4096
MAX_ACTIONS = 64
# Many environments write "unbounded" as the largest float.
NO_BOUND = 1e6


def settings_for(env: gymnasium.Env[Any, Any], is_one_hot: bool) -> dict[str, Any]:
    """The defaults that the environment's spaces call for."""
    threshold = env.spec.reward_threshold if env.spec else None
    goal = {} if threshold is None else {"skill_return": float(threshold)}
    space = env.observation_space
    seen = _observation_settings(space)
    if not is_one_hot and isinstance(space, spaces.Discrete):
        seen |= {"vector_size": 1, "cells": (int(space.n),)}
    return seen | _action_settings(env.action_space) | goal


def _observation_settings(space: spaces.Space[Any]) -> dict[str, Any]:
    shape = space.shape or ()
    if (
        space.dtype == np.uint8
        and len(shape) >= 2
        and shape[2:] in ((), (1,), (3,))
        and min(shape[:2]) >= 20
    ):
        height, width = shape[:2]
        return {
            "camera_height": height, "crop_rows": height, "crop_top": 0,
            "camera_width": width, "crop_columns": width,
            "frame_height": min(height, LARGEST_FRAME), "frame_width": min(width, LARGEST_FRAME),
            "colour": "rgb" if shape[2:] == (3,) else "grey", "vector_size": 0,
        }  # fmt: skip
    if not space.is_np_flattenable or spaces.flatdim(space) > MAX_VECTOR:
        raise UserError(
            f"observations must be uint8 images, or up to {MAX_VECTOR} numbers, not {space}"
        )
    return {
        "vector_size": spaces.flatdim(space),
        "observation": "vector",
        "hidden_units": (128, 128),
    }


def _action_settings(space: spaces.Space[Any]) -> dict[str, Any]:
    if isinstance(space, spaces.Discrete) and space.n <= MAX_ACTIONS:
        return {
            "action_size": 1,
            "action_values": tuple(float(space.start + i) for i in range(space.n)),
        }
    if not (isinstance(space, spaces.Box) and space.is_bounded() and space.low.size <= 10):
        raise UserError(
            f"actions must be up to {MAX_ACTIONS} choices, or a bounded box of up to 10 "
            f"numbers, not {space}"
        )
    size = space.low.size
    levels = np.linspace(space.low.ravel(), space.high.ravel(), 5 if size == 1 else 3).T
    # A whole grid grows too fast, so beyond three numbers only one leaves its middle at a time.
    picks = [
        p
        for p in itertools.product(range(levels.shape[1]), repeat=size)
        if size <= 3 or p.count(1) >= size - 1
    ]
    values = (float(levels[axis, level]) for pick in picks for axis, level in enumerate(pick))
    return {"action_size": size, "action_values": tuple(values)}


def extent_of(space: spaces.Space[Any]) -> tuple[Any, Any]:
    """What scales each bounded number of a box to run from -1 to 1, and leaves the rest."""
    if not isinstance(space, spaces.Box):
        return 0.0, 1.0
    low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
    bounded = (low > -NO_BOUND) & (high < NO_BOUND) & (high > low)
    low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
    return (low + high) / 2, (high - low) / 2
