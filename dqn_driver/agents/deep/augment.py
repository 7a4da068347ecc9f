"""Making more of each batch."""

import cv2
import numpy as np
import torch
from torch import Tensor

from dqn_driver.agents.replay import Batch
from dqn_driver.task.actions import ActionTable


def mirror_half(batch: Batch[np.ndarray], actions: ActionTable, sided: int) -> None:
    """Swaps left and right in the first half of the batch, and of its first `sided` inputs."""
    half, mirrored_actions = len(batch.actions) // 2, np.array(actions.mirrored)
    if half == 0:
        return
    for frames in (batch.frames, batch.next_frames):
        rows = frames[:half].reshape(-1, *frames.shape[3:])
        cv2.flip(rows, 1, rows)
    for states in (batch.states, batch.next_states):
        states[:half, :sided] = actions.mirrored_steering(states[:half, :sided])
    batch.commands[:half, :1] *= -1
    batch.labels[:half] = batch.labels[:half, mirrored_actions]
    batch.actions[:half] = mirrored_actions[batch.actions[:half]]


def jitter_colours(frames: Tensor, spread: float, rng: np.random.Generator) -> Tensor:
    """Mixes each stack's colours at random, which changes their hue and saturation."""
    count, channels = len(frames), frames.shape[-1]
    mixing = np.eye(channels) + rng.normal(0, spread, (count, channels, channels))
    mixing += (1 - mixing.sum(axis=1, keepdims=True)) / channels  # grey stays grey
    mixed = frames.reshape(count, -1, channels).float() @ torch.tensor(
        mixing, dtype=torch.float32, device=frames.device
    )
    return mixed.clamp_(min=0).view(frames.shape)
