"""The network in torch, for training."""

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


def dense_layers(widths: list[int], activation: str) -> tuple[nn.ModuleList, nn.ModuleList]:
    normed = activation == "norm_relu"
    return nn.ModuleList(nn.Linear(*sides) for sides in pairwise(widths)), nn.ModuleList(
        nn.LayerNorm(width, NORM_EPSILON) if normed else nn.Identity() for width in widths[1:]
    )


def through(dense: nn.ModuleList, norms: nn.ModuleList, activation: str, x: Tensor) -> Tensor:
    for layer, norm in zip(dense, norms, strict=True):
        x = norm(layer(x))
        if activation != "none":
            x = x.relu()
    return x


class QNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.settings = settings = architecture.settings
        self.convolutions = nn.ModuleList(
            nn.Conv2d(layer.source[2], layer.filters, layer.kernel, layer.stride, layer.padding)
            for layer in architecture.convolutions
        )
        self.dense, self.norms = dense_layers(architecture.widths, settings.hidden_activation)
        width = architecture.widths[-1] + settings.memory_units
        if settings.memory_units:
            self.gates = nn.Linear(width, 4 * settings.memory_units)
        self.head = nn.Linear(width, architecture.outputs)

    def forward(self, frames: Tensor, states: Tensor) -> Tensor:
        """Gives (batch, rows, columns), for a network with no memory."""
        return self.answer(self.think(self.see(frames, states)))

    def see(self, frames: Tensor, states: Tensor) -> Tensor:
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
        inputs = states[:, : self.architecture.inputs].to(x.dtype)
        return torch.cat([x.permute(0, 2, 3, 1).flatten(1), inputs], dim=1)

    def think(self, seen: Tensor) -> Tensor:
        return through(self.dense, self.norms, self.settings.hidden_activation, seen)

    def recall(self, thought: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One step of the LSTM: the head's input, and the next memory."""
        if not self.settings.memory_units:
            return thought, memory
        hidden, cell = memory.chunk(2, dim=1)
        new, write, keep, show = self.gates(torch.cat([thought, hidden], dim=1)).chunk(4, dim=1)
        cell = keep.sigmoid() * cell + write.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        return torch.cat([thought, hidden], dim=1), torch.cat([hidden, cell], dim=1)

    def answer(self, thought: Tensor) -> Tensor:
        with torch.autocast(thought.device.type, enabled=False):
            x = self.head(thought.float()).unflatten(1, (self.architecture.rows, -1))
        if not self.settings.dueling:
            return x
        advantages = x[..., 1:]
        return x[..., :1] + advantages - advantages.mean(dim=-1, keepdim=True)


def arrays_of(module: nn.Module) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
