"""The network's layers as plain data. Torch builds them to train, and NumPy to drive."""

import math
from typing import NamedTuple

from dqn_driver.config.policy import PolicySettings
from dqn_driver.errors import UserError
from dqn_driver.task.controls import ActionTable

MAX_WEIGHTS = 16_000_000
MAX_PATCH_VALUES = 16_000_000
# Standardising divides each colour by its mean, which takes out the light, and then the stack by
# its spread. These keep a black or a flat stack finite.
DARKNESS = 4.0
FLATNESS = 0.03
NORM_EPSILON = 1e-5


class Convolution(NamedTuple):
    source: tuple[int, int, int]  # height, width, channels
    filters: int
    kernel: int
    stride: int
    pooled: bool

    @property
    def padding(self) -> int:
        return self.kernel // 2 if self.pooled else 0

    @property
    def convolved(self) -> tuple[int, int]:
        rows, columns = (
            (side + 2 * self.padding - self.kernel) // self.stride + 1 for side in self.source[:2]
        )
        return rows, columns

    @property
    def result(self) -> tuple[int, int, int]:
        rows, columns = (side // (2 if self.pooled else 1) for side in self.convolved)
        return rows, columns, self.filters


class Architecture:
    """Convolutions, flattened channels-last and joined with the state vector; dense layers; a head.

    A dueling head's first output is the value.
    """

    def __init__(self, settings: PolicySettings) -> None:
        self.settings = settings
        self.actions = len(ActionTable(settings))
        self.state_size = settings.command_history + settings.speed_input
        self.convolutions: list[Convolution] = []
        height, width, channels = settings.frame_shape
        shape = (height, width, channels * settings.stack_depth)
        layers = zip(
            settings.conv_channels, settings.conv_kernels, settings.conv_strides, strict=True
        )
        for sizes in () if settings.vector_size else layers:
            layer = Convolution(shape, *sizes, settings.conv_pooling)
            if min(layer.result) < 1:
                raise UserError(f"a {width}x{height} frame is too small for these convolutions")
            if math.prod(layer.convolved) * layer.kernel**2 * shape[2] > MAX_PATCH_VALUES:
                raise UserError("a convolution is too large; use smaller frames or longer strides")
            self.convolutions.append(layer)
            shape = layer.result
        self.widths = [math.prod(shape) + self.state_size, *settings.hidden_units]
        self.outputs = self.actions + settings.dueling
        if (count := sum(map(math.prod, self.weight_shapes().values()))) > MAX_WEIGHTS:
            raise UserError(f"the network has {count:,} weights; the limit is {MAX_WEIGHTS:,}")

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        layers: dict[str, tuple[int, ...]] = {}
        for i, conv in enumerate(self.convolutions):
            layers[f"convolutions.{i}"] = (conv.filters, conv.source[2], conv.kernel, conv.kernel)
        for i, width in enumerate(self.widths[1:]):
            layers[f"dense.{i}"] = (width, self.widths[i])
            if self.settings.hidden_activation == "norm_relu":
                layers[f"norms.{i}"] = (width,)
        layers["head"] = (self.outputs, self.widths[-1])
        shapes = {f"{name}.weight": shape for name, shape in layers.items()}
        return shapes | {f"{name}.bias": shape[:1] for name, shape in layers.items()}
