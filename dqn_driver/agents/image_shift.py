"""How steering moves the picture sideways, measured from the frames in replay memory.

It needs no calibration and no odometry, so it holds for any camera and any car.
"""

import cv2
import numpy as np

from dqn_driver.agents.replay import Replay

PAIRS = 700
LONGEST_DELAY = 3
# The shifts that are tried, as shares of the frame's width.
SHIFTS = np.linspace(-0.25, 0.25, 33)
# In standard errors. A weaker effect is taken for none, as where the actions do not steer.
SIGNIFICANT = 4.0
TALLEST_IMAGE = 30_000  # that OpenCV remaps


def measure_shift(replay: Replay) -> np.ndarray:
    """The shares of the width by which one step at full lock moves the top and the bottom row.

    That is the shift which best lines each frame up with the next, over every delay.
    """
    chains = replay.chains(LONGEST_DELAY + 3, PAIRS)
    if len(chains) < 50:
        return np.zeros(2)
    before, after = replay["frame"][chains[:, -2]], replay["frame"][chains[:, -1]]
    misfits = np.stack([_misfit(shifted(before, (s, s)), after) for s in SHIFTS], axis=1)
    steered = replay.locks[replay["action"][chains[:, :-1]]] * replay.pace(chains[:, -1:]).clip(
        0, 1
    )
    pairs, rows, still = (
        np.arange(len(chains))[:, None],
        np.arange(after.shape[1]),
        len(SHIFTS) // 2,
    )
    ends = np.indices((len(SHIFTS),) * 2).reshape(2, -1)
    lines = np.linspace(ends[0], ends[1], len(rows)).T.round().astype(int)
    best, shift = 0.0, np.zeros(2)
    for lock in (steered[:, 1:] + steered[:, :-1]).T / 2:  # each delay, with some lag
        tried = (still + lock[:, None] * (np.arange(len(SHIFTS)) - still)).round().astype(int)
        gains = misfits[:, still, None] - misfits[pairs, tried]
        line = gains.sum(axis=0)[lines, rows].sum(axis=1).argmax()
        gain = gains[:, lines[line], rows].sum(axis=1)
        if gain.mean() > max(best, SIGNIFICANT * gain.std() / len(gain) ** 0.5):
            best, shift = gain.mean(), SHIFTS[ends[:, line]]
    return shift


def shifted(frames: np.ndarray, shift: tuple[float, float] | np.ndarray) -> np.ndarray:
    """Moves the top and the bottom row of every frame right, by these shares of the width.

    Each of the two may instead be an array that spans the frames' leading axes.
    """
    *_, height, width, channels = frames.shape
    moves = width * np.linspace(shift[0], shift[1], height, axis=-1)[..., None]
    sources = (np.arange(width) - moves).clip(0, width - 1).astype(np.float32)
    sources = np.broadcast_to(sources, frames.shape[:-1]).reshape(-1, width)
    tall, parts = frames.reshape(-1, width, channels), []
    for top in range(0, len(tall), TALLEST_IMAGE):
        part = slice(top, top + TALLEST_IMAGE)
        rows = np.arange(len(tall[part]), dtype=np.float32)[:, None].repeat(width, axis=1)
        parts.append(cv2.remap(tall[part], sources[part], rows, cv2.INTER_LINEAR))
    return np.concatenate(parts).reshape(frames.shape)


def _misfit(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each row of each frame, less the edges, where a shift has nothing to show."""
    margin = first.shape[2] // 8
    gaps = np.abs(first[:, :, margin:-margin].astype(np.int16) - second[:, :, margin:-margin])
    return gaps.mean(axis=(2, 3), dtype=np.float32)
