"""Bringing stored policies up to the present format."""

from typing import Any

import numpy as np

from dqn_driver.core.errors import refuse_if
from dqn_driver.core.formats import Arrays


def policy_from_v1(header: dict[str, Any], arrays: Arrays) -> None:
    """Version 1 recorded no task, and named the model and a vector observation differently."""
    settings, header["task"] = header["settings"], {}
    settings["model"] = settings.pop("approximator").replace("network", "cnn")
    if settings["vector_size"] and settings["observation"] == "camera":
        settings["observation"] = "vector"
    # It had no checksum either. A copy that was cut off often ends in zeros; training never does.
    last = max(arrays, default="")
    is_trained = last.endswith(".weight") and "steps" in header["notes"]
    refuse_if(is_trained and not arrays[last].ravel()[-64:].any(), "its last weights are all zero")
    rename_lstm(arrays, "")


def rename_lstm(arrays: Arrays, prefix: str) -> None:
    if f"{prefix}gates.weight" in arrays:
        parts = lstm_from_v1(arrays.pop(f"{prefix}gates.weight"), arrays.pop(f"{prefix}gates.bias"))
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        arrays.update({f"{prefix}lstm.{n}": part for n, part in zip(names, parts, strict=True)})


def lstm_from_v1(weight: np.ndarray, bias: np.ndarray) -> list[np.ndarray]:
    """Its LSTM was one matrix and one bias, with the new cell first, where torch has it third."""
    units = len(bias) // 4
    order = np.arange(4 * units).reshape(4, -1)[[1, 2, 0, 3]].ravel()
    return [*np.hsplit(weight[order], [-units]), bias[order], np.zeros_like(bias)]
