"""The peer for learning from recordings: NVIDIA's PilotNet, as a regression of the steering."""

import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn

from dqn_driver.agents.deep.base import has_bfloat16
from dqn_driver.agents.examples import HELD_OUT
from dqn_driver.policy.preprocess import in_colour
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import open_recording
from dqn_driver.training.config import Config
from dqn_driver.training.recordings.held_out import Stretches

UPDATES, UPDATES_BETWEEN, PATIENCE, BATCH = 2000, 50, 8, 64
HAS_BFLOAT16 = has_bfloat16()
torch.set_num_threads(1)  # fits run side by side, and a forked thread pool would hang


class Setting(NamedTuple):
    sky: float = 0.0  # the share of rows that is cropped away
    flips: bool = False
    side_cameras: bool = False
    rate: float = 1e-3


def frame_of(setting: Setting, image: np.ndarray, order: str = "rgb") -> np.ndarray:
    ground = in_colour(image, order, "rgb")[round(setting.sky * len(image)) :]
    frame = cv2.resize(ground, (200, 66), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(frame, cv2.COLOR_RGB2YUV)


def read(path: Path, setting: Setting, period: float, camera: str = "") -> list[np.ndarray]:
    """Frames, steering and seconds."""
    source = BagFrames(open_recording(path), Config(period=period), partial(frame_of, setting))
    source.camera = camera or source.camera
    rows = [(f.shrunk, f.command.controls.steering, f.time / 1e9) for f in source.driving()]
    return list(map(np.array, zip(*rows, strict=True)))


def network() -> nn.Module:
    layers, channels = [], 3
    for filters, kernel, stride in [(24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1)]:
        layers += [nn.Conv2d(channels, filters, kernel, stride), nn.ELU()]
        channels = filters
    layers += [nn.Flatten(), nn.Dropout(0.3)]
    for inputs, units in [(1152, 100), (100, 50), (50, 10)]:
        layers += [nn.Linear(inputs, units), nn.ELU()]
    return nn.Sequential(*layers, nn.Linear(10, 1)).to(memory_format=torch.channels_last)


def outputs(model: nn.Module, frames: np.ndarray) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16, HAS_BFLOAT16):
        return model(torch.from_numpy(frames).permute(0, 3, 1, 2) / 127.5 - 1)[:, 0].float()


@torch.no_grad()
def steering_of(model: nn.Module, frames: np.ndarray) -> np.ndarray:
    parts = np.array_split(frames, len(frames) // 256 + 1)
    return torch.cat([outputs(model.eval(), part) for part in parts]).clamp(-1, 1).numpy()


def rmse(model: nn.Module, frames: np.ndarray, steering: np.ndarray) -> float:
    return float(np.mean((steering_of(model, frames) - steering) ** 2) ** 0.5)


def fit(path: Path, setting: Setting, seed: int) -> tuple[nn.Module, float]:
    """On every frame, but for the stretches that ours holds out. Returns the best, by those."""
    torch.manual_seed(seed)
    frames, steering, seconds = read(path, setting, 0.03)
    stretches, rng = Stretches(), np.random.default_rng(seed)
    is_held = np.array([stretches.stage_at(at - seconds[0]) == HELD_OUT for at in seconds])
    held_out, parts = (frames[is_held], steering[is_held]), [(frames[~is_held], steering[~is_held])]
    for camera, turn in open_recording(path).side_cameras.items() if setting.side_cameras else ():
        frames, steering, times = read(path, setting, 0.03, camera)
        is_free = [not stretches.holds_out(at - seconds[0]) for at in times]
        parts.append((frames[is_free], steering[is_free] + turn))
    frames, steering = map(np.concatenate, zip(*parts, strict=True))
    model, best = network(), (np.inf, 0, None)
    optimiser = torch.optim.Adam(model.parameters(), setting.rate, fused=True)
    for update in range(1, UPDATES + 1):
        chosen = rng.integers(len(frames), size=BATCH)
        x, y, half = frames[chosen], steering[chosen], BATCH // 2 * setting.flips
        x[:half], y[:half] = x[:half, :, ::-1], -y[:half]
        optimiser.zero_grad()
        (outputs(model.train(), x) - torch.from_numpy(y)).square().mean().backward()
        optimiser.step()
        if update % UPDATES_BETWEEN == 0 and (error := rmse(model, *held_out)) < best[0]:
            best = error, update, copy.deepcopy(model)
        if update - best[1] >= PATIENCE * UPDATES_BETWEEN:
            break
    return best[2], best[0]
