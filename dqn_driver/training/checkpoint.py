"""The checkpoint: one file, replaced atomically, with all that a resume needs."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from dqn_driver.agents.learner import nest
from dqn_driver.agents.steps import blank_guidance, blank_views
from dqn_driver.core.errors import UserError
from dqn_driver.core.files import replacing
from dqn_driver.core.formats import Arrays, Format, seal
from dqn_driver.policy.migrations import lstm_from_v1, rename_lstm


def _from_v1(header: dict[str, Any], arrays: Arrays) -> None:
    """It had other names for two of the replay's columns, and an LSTM of its own making."""
    header["updates_before_bags"] = 0
    if "replay/frame" in arrays:
        arrays["replay/view"] = blank_views(arrays["replay/frame"])
    for old, new in {
        "replay/surprise": "replay/priority",
        "replay/alternatives": "replay/labels",
    }.items():
        arrays.update({new: arrays.pop(old)} if old in arrays else {})
    if not (holders := [n.removesuffix("gates.bias") for n in arrays if n.endswith(".gates.bias")]):
        return
    for holder in holders:
        rename_lstm(arrays, holder)
    for kind in ("mean", "square", "step"):
        prefix = f"learner/optimiser/{kind}."
        count = sum(name.startswith(prefix) for name in arrays)
        # The head's weight and bias, and the critic's, came after the LSTM's.
        weight, bias, *rest = (arrays[f"{prefix}{i}"] for i in range(count - 6, count))
        parts = [weight] * 4 if kind == "step" else lstm_from_v1(weight, bias)[:3]
        parts += parts[2:3] * (4 - len(parts))  # both biases get the same gradient
        arrays.update({f"{prefix}{i}": a for i, a in enumerate(parts + rest, count - 6)})


def _from_v2(_: dict[str, Any], arrays: Arrays) -> None:
    if "replay/step" in arrays:
        arrays.update(nest({"replay": blank_guidance(len(arrays["replay/step"]))}))


CHECKPOINT = Format("checkpoint", 3, [_from_v1, _from_v2])


def save_checkpoint(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as scratch:
        try:
            safetensors.numpy.save_file(dense, scratch, CHECKPOINT.metadata(header))
        except safetensors.SafetensorError as error:
            raise UserError(f"cannot write {path}: {error}") from error
        with scratch.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
            seal(data)


def checkpoint_header(path: Path, arrays: Arrays | None = None) -> dict[str, Any]:
    with (
        _reading(path),
        safetensors.safe_open(path, "np") as tensors,
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return CHECKPOINT.open(
            tensors.metadata(), {} if arrays is None else arrays, str(path), data
        )


def checkpoint_arrays(path: Path, names: list[str]) -> list[np.ndarray]:
    with _reading(path), safetensors.safe_open(path, "np") as file:
        return [file.get_tensor(name) for name in names]


def load_checkpoint(path: Path) -> tuple[dict[str, Any], Arrays]:
    with _reading(path):
        arrays = safetensors.numpy.load_file(path)
    return checkpoint_header(path, arrays), arrays


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, OSError) as error:
        raise CHECKPOINT.damaged(str(path), error) from error
