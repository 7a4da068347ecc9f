"""A model's shape as plain data. Torch builds a network to train, and NumPy to drive."""

import math
from typing import NamedTuple

from dqn_driver.config.policy import PolicySettings
from dqn_driver.errors import UserError
from dqn_driver.task.controls import ActionTable

MAX_WEIGHTS = 16_000_000
MAX_PATCH_VALUES = 16_000_000
MAX_SIMPLE_VECTOR = 12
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

    The head gives `rows` of `columns`: one row of values, one for each vote or particle, or a mean
    and a log sigma. In a dueling head each row starts with an extra output, the state's value.
    An LSTM sits beside the last dense layer, and its memory ends both the state and the output.
    """

    def __init__(self, settings: PolicySettings) -> None:
        self.settings = settings
        table = ActionTable(settings)
        self.actions = len(table)
        self.columns = table.command_size or self.actions
        many = settings.head in ("votes", "particles")
        self.rows = settings.heads if many else 2 if settings.head == "gaussian" else 1
        self.memory_size = 2 * settings.memory_units
        self.inputs = settings.command_history + settings.speed_input
        self.state_size = self.inputs + self.memory_size
        self.output_size = self.rows * self.columns + self.memory_size
        if settings.approximator != "network":
            self._check_simple_model()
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
        self.widths = [math.prod(shape) + self.inputs, *settings.hidden_units]
        self.outputs = self.rows * (self.columns + settings.dueling)
        self.weight_count = count = sum(map(math.prod, self.weight_shapes().values()))
        if count > MAX_WEIGHTS:
            raise UserError(f"the model has {count:,} weights; the limit is {MAX_WEIGHTS:,}")

    @property
    def cells(self) -> tuple[int, ...]:
        cells = self.settings.cells
        return cells if len(cells) > 1 else cells * self.settings.vector_size

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        settings = self.settings
        if settings.approximator == "network":
            return self._network_shapes()
        if settings.approximator == "trees":
            forest, leaves = (self.actions, settings.trees), 2**settings.tree_depth
            return dict.fromkeys(("feature", "threshold", "leaf"), (*forest, leaves))
        # Offset grids overhang by one cell.
        tilings = settings.tilings if settings.approximator == "tiles" else 1
        features = tilings * math.prod(count + (tilings > 1) for count in self.cells)
        return {"linear": (features, self.columns)}

    def _check_simple_model(self) -> None:
        settings = self.settings
        if not settings.vector_size:
            raise UserError("this learner needs a vector, such as observation:=lane, not an image")
        if settings.vector_size > MAX_SIMPLE_VECTOR and settings.approximator != "trees":
            raise UserError(f"a grid covers up to {MAX_SIMPLE_VECTOR} numbers; use dqn or fqi")
        if self.state_size or settings.stack_depth > 1 or self.rows > 1:
            raise UserError(f"the model {settings.approximator} sees one vector, and gives one row")
        if len(self.cells) != settings.vector_size and settings.approximator != "trees":
            raise UserError(f"cells needs one number, or {settings.vector_size}")

    def _network_shapes(self) -> dict[str, tuple[int, ...]]:
        layers: dict[str, tuple[int, ...]] = {}
        for i, conv in enumerate(self.convolutions):
            layers[f"convolutions.{i}"] = (conv.filters, conv.source[2], conv.kernel, conv.kernel)
        for i, width in enumerate(self.widths[1:]):
            layers[f"dense.{i}"] = (width, self.widths[i])
            if self.settings.hidden_activation == "norm_relu":
                layers[f"norms.{i}"] = (width,)
        if units := self.settings.memory_units:
            layers["gates"] = (4 * units, self.widths[-1] + units)
        layers["head"] = (self.outputs, self.widths[-1] + units)
        shapes = {f"{name}.weight": shape for name, shape in layers.items()}
        return shapes | {f"{name}.bias": shape[:1] for name, shape in layers.items()}
