"""The forward pass for one observation in NumPy: quicker than torch, and with no need for it."""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dqn_driver.policy.architecture import (
    DARKNESS,
    FLATNESS,
    NORM_EPSILON,
    Architecture,
    Convolution,
)


@lru_cache(16)
def _patch_pixels(layer: Convolution) -> np.ndarray:
    """For each output pixel, the input pixels under its kernel."""
    height, width = (side + 2 * layer.padding for side in layer.source[:2])
    pixels = np.arange(height * width).reshape(height, width)
    windows = sliding_window_view(pixels, (layer.kernel, layer.kernel))
    return windows[:: layer.stride, :: layer.stride].reshape(-1, layer.kernel**2).copy()


class NumpyNetwork:
    def __init__(self, architecture: Architecture, weights: dict[str, np.ndarray]) -> None:
        self._architecture = architecture
        self._weights = weights
        self._kernels = [
            weights[f"convolutions.{i}.weight"]
            .transpose(2, 3, 1, 0)
            .reshape(-1, layer.filters)
            .copy()
            for i, layer in enumerate(architecture.convolutions)
        ]
        height, width, channels = architecture.settings.frame_shape
        self._pixel = np.dtype(
            (np.void, channels * np.dtype(architecture.settings.frame_dtype).itemsize)
        )
        self._colours = np.tile(np.arange(channels), width * architecture.settings.stack_depth)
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
        settings, weights = self._architecture.settings, self._weights
        # Moving whole pixels is several times quicker than moving their bytes.
        pixels = np.ascontiguousarray(frames).view(self._pixel).reshape(len(frames), -1).T
        x = np.ascontiguousarray(pixels).view(frames.dtype).astype(np.float32)
        if settings.standardise:
            x = self._standardised(x)
        for i, layer in enumerate(self._architecture.convolutions):
            x = _convolve(x, layer, self._kernels[i], weights[f"convolutions.{i}.bias"])
        inputs = self._architecture.inputs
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
        gates = weights["gates.weight"] @ np.concatenate([x, hidden]) + weights["gates.bias"]
        new, *openings = np.split(gates, 4)
        write, keep, show = 0.5 + 0.5 * np.tanh(0.5 * np.array(openings))
        cell = keep * cell + write * np.tanh(new)
        hidden = show * np.tanh(cell)
        return np.concatenate([self._head(np.concatenate([x, hidden])), hidden, cell])

    def _head(self, x: np.ndarray) -> np.ndarray:
        architecture = self._architecture
        x = self._weights["head.weight"] @ x + self._weights["head.bias"]
        if not architecture.settings.dueling:
            return x
        if architecture.rows == 1:  # twice as quick as the general form
            return x[1:] + (x[0] - x[1:].sum() / architecture.columns)
        x = x.reshape(architecture.rows, -1)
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
