"""Tells whether a car would hit something at a point in a frame, having learnt it from collisions.

It is shown only a window round the point, scaled by distance. So what it learns straight ahead,
where the car went, also holds to either side, where it never did.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dqn_driver.agents.optimiser import Optimiser
from dqn_driver.agents.settings import DeepSettings, LearnerSettings

# The window stands upright on the point. Metres, at the sedan's scale.
ACROSS, HEIGHTS = np.linspace(1.4, -1.4, 8), np.linspace(1.4, -0.5, 7)
UPDATES, HITS_IN_A_BATCH, MISSES_IN_A_BATCH = 700, 32, 96
FRAMES_AT_ONCE = 32


class Trials(NamedTuple):
    """Points that a frame showed, and that the car then drove to."""

    slots: np.ndarray  # of the frames
    points: np.ndarray  # complex: metres ahead of the camera, and to its left
    hit: np.ndarray


class Detector:
    def __init__(self, settings: LearnerSettings, frames: np.ndarray, trials: Trials) -> None:
        self._settings, self._frames = settings, frames
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed)
            self._network = nn.Sequential(
                nn.Conv2d(settings.frame_shape[2], 16, 3), nn.ReLU(), nn.Flatten(),
                nn.Linear(16 * (len(ACROSS) - 2) * (len(HEIGHTS) - 2), 32), nn.ReLU(),
                nn.Linear(32, 1),
            )  # fmt: skip
        self._fit(trials, np.random.default_rng(settings.seed))

    @torch.no_grad()
    def chances(self, slots: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Of a hit, in each of these frames at each of these points."""
        parts = np.split(slots, range(FRAMES_AT_ONCE, len(slots), FRAMES_AT_ONCE))
        logits = [self._network(self._windows(part, points[None])) for part in parts]
        return torch.cat(logits).sigmoid().view(len(slots), len(points)).numpy()

    def _fit(self, trials: Trials, rng: np.random.Generator) -> None:
        optimiser = Optimiser(self._network, DeepSettings(learning_rate=4e-3, weight_decay=0.1))
        hits, misses = np.flatnonzero(trials.hit), np.flatnonzero(~trials.hit)
        for update in range(UPDATES):
            rows = np.append(
                rng.choice(hits, HITS_IN_A_BATCH), rng.choice(misses, MISSES_IN_A_BATCH)
            )
            windows = self._windows(trials.slots[rows], trials.points[rows, None])
            windows[::2] = windows[::2].flip(-1)
            loss = functional.binary_cross_entropy_with_logits(
                self._network(windows)[:, 0], torch.from_numpy(trials.hit[rows]).float()
            )
            optimiser.minimise(loss, 1 - update / UPDATES)

    def _windows(self, slots: np.ndarray, points: np.ndarray) -> Tensor:
        frames = torch.from_numpy(self._frames[slots]).permute(0, 3, 1, 2).float()
        # Colours count only against the frame's own mean, so that the light does not matter.
        frames = 3 * (frames / (frames.mean((2, 3), keepdim=True) + 8) - 1)
        grid = self._pixels_round(points).expand(len(slots), -1, -1, -1)
        seen = functional.grid_sample(frames, grid, padding_mode="border", align_corners=False)
        return seen.unflatten(2, (-1, len(HEIGHTS))).transpose(1, 2).flatten(0, 1)

    def _pixels_round(self, points: np.ndarray) -> Tensor:
        """Where each point's window is in the frame, which runs from -1 to 1."""
        settings, points = self._settings, points[..., None, None]
        below = settings.sim_camera_height - HEIGHTS[:, None] * settings.scale
        tilted = (points.real + 1j * below) * np.exp(-1j * math.radians(settings.sim_camera_pitch))
        focal = settings.camera_width / 2 / math.tan(math.radians(settings.sim_fov) / 2)
        zoom = focal / tilted.real
        columns = settings.camera_width / 2 - zoom * (points.imag + ACROSS * settings.scale)
        rows = settings.camera_height / 2 + zoom * tilted.imag
        x = (columns - settings.crop_left) / settings.crop_columns
        y = (rows - settings.crop_top) / settings.crop_rows
        grid = 2 * np.stack(np.broadcast_arrays(x, y), axis=-1) - 1
        return torch.from_numpy(grid).float().flatten(1, 2)
