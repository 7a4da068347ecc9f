"""The network in torch, for training."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from dqn_driver.core.formats import Arrays
from dqn_driver.core.parts import import_named, is_users, users_code
from dqn_driver.policy.cnn import DARKNESS, FLATNESS, NORM_EPSILON, Cnn, Convolution
from dqn_driver.policy.models import model_of
from dqn_driver.policy.settings import PolicySettings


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


class Convolutions(nn.ModuleList):
    """The built-in encoder."""

    def __init__(self, layers: list[Convolution]) -> None:
        super().__init__(
            nn.Conv2d(c.source[2], c.filters, c.kernel, c.stride, c.padding) for c in layers
        )
        self._is_pooled = any(layer.pooled for layer in layers)

    def forward(self, x: Tensor) -> Tensor:
        for convolution in self:
            x = convolution(x).relu_()
            x = functional.max_pool2d(x, 2) if self._is_pooled else x
        return x.permute(0, 2, 3, 1) if len(self) else x


class Network(nn.Module):
    """An encoder, which is the built-in one or the user's; a dense trunk; any LSTM; a head."""

    def __init__(self, settings: PolicySettings) -> None:
        super().__init__()
        self.settings, self.model = settings, model_of(settings)
        frames = torch.zeros(2, settings.stack_depth, *settings.frame_shape)
        self.convolutions: nn.Module
        if is_users(settings.model):
            with users_code(settings.model):
                shape = tuple(self._channels_first(frames).shape[1:])
                self.convolutions = import_named(settings.model, nn.Module)(shape)
        else:
            self.convolutions = Convolutions(Cnn(settings).convolutions)
        with torch.no_grad(), users_code(settings.model):
            seen = self.eval().encode(frames, torch.zeros(2, self.model.inputs))
        self.widths = [seen.shape[1], *settings.hidden_units]
        self.dense, self.norms = dense_layers(self.widths, settings.hidden_activation)
        if settings.memory_units:
            self.lstm = nn.LSTMCell(self.widths[-1], settings.memory_units)
        outputs = self.model.rows * (self.model.columns + settings.dueling)
        self.head = nn.Linear(self.widths[-1] + settings.memory_units, outputs)
        self.train()

    def forward(self, frames: Tensor, states: Tensor) -> Tensor:
        """Gives (batch, rows, columns), for a network with no memory."""
        return self.outputs(self.trunk(self.encode(frames, states)))

    def encode(self, frames: Tensor, states: Tensor) -> Tensor:
        """`frames` is (batch, depth, height, width, channels), 0 to 255. Floats are overwritten."""
        x = frames.float()
        if self.settings.standardise:
            with torch.autocast(x.device.type, enabled=False):
                x = _standardised(x)
        x = self.convolutions(self._channels_first(x)).flatten(1)
        return torch.cat([x, states[:, : self.model.inputs].to(x.dtype)], dim=1)

    def trunk(self, encoded: Tensor) -> Tensor:
        return through(self.dense, self.norms, self.settings.hidden_activation, encoded)

    def recur(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One step of the LSTM: the head's input, and the next memory."""
        if not self.settings.memory_units:
            return features, memory
        hidden, cell = self.lstm(features, memory.chunk(2, dim=1))
        return torch.cat([features, hidden], dim=1), torch.cat([hidden, cell], dim=1)

    def outputs(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            x = self.head(features.float()).unflatten(1, (self.model.rows, -1))
        if not self.settings.dueling:
            return x
        advantages = x[..., 1:]
        return x[..., :1] + advantages - advantages.mean(dim=-1, keepdim=True)

    def _channels_first(self, frames: Tensor) -> Tensor:
        stacked = torch.cat(frames.unbind(1), dim=3)
        return stacked.flatten(1) if self.settings.vector_size else stacked.permute(0, 3, 1, 2)


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    """Its weights, and any running statistics."""
    return {name: t for name, t in module.state_dict().items() if t.is_floating_point()}


def arrays_of(module: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors_of(module).items()}


def load_arrays(module: nn.Module, arrays: Arrays) -> None:
    stored = {name: torch.tensor(arrays[name]) for name in tensors_of(module)}
    module.load_state_dict(module.state_dict() | stored)
