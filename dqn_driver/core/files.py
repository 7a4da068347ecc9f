"""Reading bounded input, and writing so that a crash never leaves half a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dqn_driver.core.errors import UserError

PARTIAL = ".partial."


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"cannot read {what} {path}: {error.strerror}") from error
    if len(data) > limit:
        raise UserError(f"{what} {path} is larger than the limit of {limit / 2**20:g} MiB")
    return data


def read_text(path: Path, what: str, limit: int) -> str:
    try:
        return read_bytes(path, what, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{what} {path} is not UTF-8 text; save it as UTF-8") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` once it is whole and on disk."""
    scratch = path.with_name(PARTIAL + path.name)
    try:
        yield scratch
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if scratch.is_file():
            scratch.unlink()


def write_atomically(path: Path, data: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data.encode() if isinstance(data, str) else data)


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists; choose another name or remove it")
