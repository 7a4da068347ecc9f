"""The built-in network's shape, and its forward pass in NumPy, which is quicker than torch."""

import math
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dqn_driver.core.errors import UserError
from dqn_driver.core.formats import Arrays
from dqn_driver.policy.model import Inference, Model, Shapes
from dqn_driver.policy.settings import NetworkSettings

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


class Cnn(Model):
    """Convolutions, flattened channels-last and joined with the state; dense layers; a head.

    In a dueling head each row starts with the state's value. An LSTM sits beside the last layer.
    """

    owns, is_network = (NetworkSettings, "command_history speed_input turns"), True

    @cached_property
    def convolutions(self) -> list[Convolution]:
        settings, layers = self.settings, list[Convolution]()
        sizes = (settings.conv_channels, settings.conv_kernels, settings.conv_strides)
        if len(set(map(len, sizes))) > 1:
            raise UserError("conv_channels, conv_kernels and conv_strides must be equally long")
        height, width, channels = settings.frame_shape
        shape = (height, width, channels * settings.stack_depth)
        for size in () if settings.vector_size else zip(*sizes, strict=True):
            layers.append(layer := Convolution(shape, *size, settings.conv_pooling))
            if min(shape := layer.result) < 1:
                raise UserError(f"a {width}x{height} frame is too small for these convolutions")
            if math.prod(layer.convolved) * layer.kernel**2 * layer.source[2] > MAX_PATCH_VALUES:
                raise UserError("a convolution is too large; use smaller frames or longer strides")
        return layers

    def weight_shapes(self) -> Shapes:
        settings, layers = self.settings, Shapes()
        width = settings.stack_depth * settings.vector_size + self.inputs
        for i, conv in enumerate(self.convolutions):
            layers[f"convolutions.{i}"] = (conv.filters, conv.source[2], conv.kernel, conv.kernel)
            width = math.prod(conv.result) + self.inputs
        for i, units in enumerate(settings.hidden_units):
            layers[f"dense.{i}"], width = (units, width), units
            if settings.hidden_activation == "norm_relu":
                layers[f"norms.{i}"] = (units,)
        units = settings.memory_units
        layers["head"] = (self.rows * (self.columns + settings.dueling), width + units)
        shapes = {f"{name}.weight": shape for name, shape in layers.items()}
        for kind, inputs in {"ih": width, "hh": units}.items() if units else ():
            shapes[f"lstm.weight_{kind}"] = (4 * units, inputs)
        return shapes | {name.replace("weight", "bias"): s[:1] for name, s in shapes.items()}

    def inference(self, weights: Arrays) -> Inference:
        return NumpyNetwork(self, weights)


class Cookbook(Cnn):
    """The network of Microsoft's Autonomous Driving Cookbook."""

    def defaults(self) -> dict[str, Any]:
        return {
            "crop_columns": 255, "frame_width": 255, "frame_height": 59, "stack_depth": 1,
            "command_history": 0, "pedal_rule": "on_off", "standardise": False,
            "conv_kernels": (3, 3, 3), "conv_strides": (1, 1, 1), "conv_pooling": True,
            "hidden_units": (128,), "hidden_activation": "none", "dueling": False,
        }  # fmt: skip


@lru_cache(16)
def _patch_pixels(layer: Convolution) -> np.ndarray:
    """For each output pixel, the input pixels under its kernel."""
    height, width = (side + 2 * layer.padding for side in layer.source[:2])
    pixels = np.arange(height * width).reshape(height, width)
    windows = sliding_window_view(pixels, (layer.kernel, layer.kernel))
    return windows[:: layer.stride, :: layer.stride].reshape(-1, layer.kernel**2).copy()


class NumpyNetwork:
    def __init__(self, model: Cnn, weights: dict[str, np.ndarray]) -> None:
        self._model = model
        self._weights = weights
        self._kernels = [
            weights[f"convolutions.{i}.weight"]
            .transpose(2, 3, 1, 0)
            .reshape(-1, layer.filters)
            .copy()
            for i, layer in enumerate(model.convolutions)
        ]
        height, width, channels = model.settings.frame_shape
        self._pixel = np.dtype((np.void, channels * np.dtype(model.settings.frame_dtype).itemsize))
        self._colours = np.tile(np.arange(channels), width * model.settings.stack_depth)
        self._over_rows = np.ones(height, np.float32)
        self._over_columns = np.eye(channels, dtype=np.float32)[self._colours]
        self._over_columns *= channels / (height * len(self._colours))

    def _standardised(self, x: np.ndarray) -> np.ndarray:
        rows = x.reshape(len(self._over_rows), -1)
        mean = (self._over_rows @ rows @ self._over_columns).take(self._colours)
        rows -= mean
        rows *= 1 / (mean + DARKNESS)
        rows *= 1 / (math.sqrt(np.vdot(rows, rows) / rows.size) + FLATNESS)
        return x

    def __call__(self, frames: np.ndarray, state: np.ndarray) -> np.ndarray:
        settings, weights = self._model.settings, self._weights
        # Moving whole pixels is several times quicker than moving their bytes.
        pixels = np.ascontiguousarray(frames).view(self._pixel).reshape(len(frames), -1).T
        x = np.ascontiguousarray(pixels).view(frames.dtype).astype(np.float32)
        if settings.standardise:
            x = self._standardised(x)
        for i, layer in enumerate(self._model.convolutions):
            x = _convolve(x, layer, self._kernels[i], weights[f"convolutions.{i}.bias"])
        inputs = self._model.inputs
        x = np.concatenate([x.ravel(), state[:inputs]])
        for i in range(len(settings.hidden_units)):
            x = weights[f"dense.{i}.weight"] @ x + weights[f"dense.{i}.bias"]
            if settings.hidden_activation == "norm_relu":
                x -= x.sum() / x.size
                x *= weights[f"norms.{i}.weight"] / math.sqrt(x @ x / x.size + NORM_EPSILON)
                x += weights[f"norms.{i}.bias"]
            if settings.hidden_activation != "none":
                np.maximum(x, 0, out=x)
        if not settings.memory_units:
            return self._head(x)
        hidden, cell = np.split(state[inputs:], 2)
        gates = weights["lstm.weight_ih"] @ x + weights["lstm.weight_hh"] @ hidden
        gates = (gates + weights["lstm.bias_ih"] + weights["lstm.bias_hh"]).reshape(4, -1)
        write, keep, _, show = 0.5 + 0.5 * np.tanh(0.5 * gates)
        cell = keep * cell + write * np.tanh(gates[2])
        hidden = show * np.tanh(cell)
        return np.concatenate([self._head(np.concatenate([x, hidden])), hidden, cell])

    def _head(self, x: np.ndarray) -> np.ndarray:
        model = self._model
        x = self._weights["head.weight"] @ x + self._weights["head.bias"]
        if not model.settings.dueling:
            return x
        if model.rows == 1:  # twice as quick as the general form
            return x[1:] + (x[0] - x[1:].sum() / model.columns)
        x = x.reshape(model.rows, -1)
        return (x[:, 1:] + x[:, :1] - x[:, 1:].mean(axis=1, keepdims=True)).ravel()


def _convolve(
    x: np.ndarray, layer: Convolution, kernel: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    if layer.padding:
        x = np.pad(x.reshape(layer.source), [(layer.padding,) * 2] * 2 + [(0, 0)])
    patches = x.reshape(-1, layer.source[2]).take(_patch_pixels(layer), axis=0)
    x = patches.reshape(len(patches), -1) @ kernel
    x += bias
    np.maximum(x, 0, out=x)
    if layer.pooled:
        rows, columns, filters = layer.result
        x = x.reshape(*layer.convolved, filters)[: 2 * rows, : 2 * columns]
        x = x.reshape(rows, 2, columns, 2, filters).max(axis=(1, 3))
    return x
