"""The Q-network in torch, for training."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from dqn_driver.payload import Arrays
from dqn_driver.policy.architecture import DARKNESS, FLATNESS, NORM_EPSILON, Architecture


def _standardised(frames: Tensor) -> Tensor:
    """Works on whole rows: broadcasting over three channels is many times slower."""
    count, _, _, width, channels = frames.shape
    rows = frames.reshape(count, -1, width * channels)
    mean = rows.mean(dim=1).view(count, width, channels).mean(dim=1).repeat(1, width)[:, None]
    rows = rows.sub_(mean).div_(mean + DARKNESS)
    spread = torch.linalg.vector_norm(rows, dim=(1, 2), keepdim=True) / rows[0].numel() ** 0.5
    return rows.div_(spread + FLATNESS).view(frames.shape)


class QNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.settings = settings = architecture.settings
        self.convolutions = nn.ModuleList(
            nn.Conv2d(layer.source[2], layer.filters, layer.kernel, layer.stride, layer.padding)
            for layer in architecture.convolutions
        )
        self.dense = nn.ModuleList(nn.Linear(*sides) for sides in pairwise(architecture.widths))
        normed = settings.hidden_activation == "norm_relu"
        self.norms = nn.ModuleList(
            nn.LayerNorm(width, NORM_EPSILON) if normed else nn.Identity()
            for width in settings.hidden_units
        )
        self.head = nn.Linear(architecture.widths[-1], architecture.outputs)

    def forward(self, frames: Tensor, states: Tensor) -> Tensor:
        """`frames` is (batch, depth, height, width, channels), 0 to 255. Floats are overwritten."""
        x = frames.float()
        if self.settings.standardise:
            with torch.autocast(x.device.type, enabled=False):
                x = _standardised(x)
        x = torch.cat(x.unbind(1), dim=3)
        x = x.permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            x = convolution(x).relu_()
            if self.settings.conv_pooling:
                x = functional.max_pool2d(x, 2)
        x = torch.cat([x.permute(0, 2, 3, 1).flatten(1), states.to(x.dtype)], dim=1)
        for dense, norm in zip(self.dense, self.norms, strict=True):
            x = norm(dense(x))
            if self.settings.hidden_activation != "none":
                x = x.relu()
        with torch.autocast(x.device.type, enabled=False):
            x = self.head(x.float())
        if not self.settings.dueling:
            return x
        advantages = x[:, 1:]
        return x[:, :1] + advantages - advantages.mean(dim=1, keepdim=True)

    def arrays(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_arrays(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
