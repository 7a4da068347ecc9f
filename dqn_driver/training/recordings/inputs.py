"""The crop, the network's input and the actions that suit a recording."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from dqn_driver.policy.settings import CameraSettings
from dqn_driver.task.actions import clamp

# Rows that change less than this share of a typical row's are sky or bonnet.
STILL = 0.55
MOST_SKY, MOST_BONNET = 0.5, 0.25
FRAME_HEIGHT, FRAME_WIDTHS = 32, (64, 96)
FOUR_LAYERS = {
    "conv_channels": (16, 32, 32, 32), "conv_kernels": (4, 3, 3, 3), "conv_strides": (2, 2, 2, 1),
}  # fmt: skip
SPEEDS, STEADY = 5, 1.15


def camera_for(pictures: Sequence[np.ndarray]) -> dict[str, Any]:
    """From pictures of one size, taken while driving."""
    height, width = pictures[0].shape[:2]
    pairs = pairwise(pictures)
    change = np.zeros(height) + sum(
        np.abs(a.astype(np.int16) - b).reshape(height, -1).mean(axis=1) for a, b in pairs
    )
    lively = np.flatnonzero(change >= STILL * np.median(change))
    top = min(int(lively[0]), int(MOST_SKY * height))
    rows = max(int(lively[-1]) + 1, height - int(MOST_BONNET * height)) - top
    camera = {"camera_width": width, "camera_height": height, "crop_columns": width}
    camera |= {"crop_top": top, "crop_rows": rows}
    if rows < FRAME_HEIGHT or width < FRAME_WIDTHS[0]:
        return camera | {"frame_height": min(rows, CameraSettings.frame_height)}
    frame_width = min(width, clamp(8 * round(FRAME_HEIGHT * width / rows / 8), *FRAME_WIDTHS))
    return camera | FOUR_LAYERS | {"frame_width": frame_width, "frame_height": FRAME_HEIGHT}


def speeds_for(speeds: np.ndarray) -> dict[str, Any]:
    """From those that the driver went at. The slowest and the quickest tenth are not copied."""
    if not len(speeds):
        return {}
    slow, usual, quick = np.quantile(speeds, [0.1, 0.5, 0.9]).clip(0.05, 60).round(2).tolist()
    if quick < STEADY * slow:
        return {"target_speed": usual}
    return {"target_speed": slow, "sprint_speed": quick, "speed_steps": SPEEDS}
