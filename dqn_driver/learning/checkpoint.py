"""The checkpoint: one file, replaced atomically, with all that a resume needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from dqn_driver.errors import UserError
from dqn_driver.files import replacing
from dqn_driver.payload import Arrays, Format

CHECKPOINT = Format("checkpoint", 1)


def save_checkpoint(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as scratch:
        try:
            safetensors.numpy.save_file(dense, scratch, CHECKPOINT.metadata(header))
        except safetensors.SafetensorError as error:
            raise UserError(f"cannot write {path}: {error}") from error


def checkpoint_header(path: Path) -> dict[str, Any]:
    with _reading(path), safetensors.safe_open(path, "np") as file:
        return CHECKPOINT.header(file.metadata(), str(path))


def checkpoint_arrays(path: Path, names: list[str]) -> list[np.ndarray]:
    with _reading(path), safetensors.safe_open(path, "np") as file:
        return [file.get_tensor(name) for name in names]


def load_checkpoint(path: Path) -> tuple[dict[str, Any], Arrays]:
    with _reading(path):
        return checkpoint_header(path), safetensors.numpy.load_file(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, OSError) as error:
        raise CHECKPOINT.damaged(str(path), error) from error
