"""Named arrays with a versioned JSON header, as safetensors. Every stored or sent blob is one."""

import json
import mmap
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from dqn_driver.core.errors import UserError

HEADER_KEY = "dqn_driver"
Arrays = dict[str, np.ndarray]
# The checksum is that of the whole file, with its own digits as zeros.
UNSEALED = "crc32:00000000"
_SEAL = re.compile(rb"crc32:([0-9a-f]{8})")
Bytes = bytes | bytearray | mmap.mmap


def _checksum(data: Bytes) -> tuple[slice, bytes] | None:
    """Where its digits go, and what they should be."""
    if not (found := _SEAL.search(data)):
        return None
    start, end = found.span(1)
    with memoryview(data) as view:
        total = zlib.crc32(view[end:], zlib.crc32(b"0" * 8, zlib.crc32(view[:start])))
    return slice(start, end), b"%08x" % total


def seal(data: bytearray | mmap.mmap) -> None:
    if checksum := _checksum(data):
        data[checksum[0]] = checksum[1]


def sealed(data: bytes) -> bytes:
    seal(copy := bytearray(data))
    return bytes(copy)


@dataclass(frozen=True)
class Format:
    kind: str
    version: int
    # From each earlier version to the next. Each changes the header and the arrays in place.
    migrations: Sequence[Callable[[dict[str, Any], Arrays], None]] = ()

    def metadata(self, header: dict[str, Any]) -> dict[str, str]:
        """Seal the file that holds it."""
        ours = {"checksum": UNSEALED, "kind": self.kind, "version": self.version}
        return {HEADER_KEY: json.dumps(ours | {k: v for k, v in header.items() if k not in ours})}

    def encode(self, header: dict[str, Any], arrays: Arrays) -> bytes:
        dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return sealed(safetensors.numpy.save(dense, self.metadata(header)))

    def decode(self, data: bytes, source: str) -> tuple[dict[str, Any], Arrays]:
        try:
            arrays = safetensors.numpy.load(data)
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise self.damaged(source, error) from error
        # The library reads metadata from files only; it has just checked this header.
        table = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        return self.open(table.get("__metadata__"), arrays, source, data), arrays

    def open(
        self, metadata: dict[str, str] | None, arrays: Arrays, source: str, data: Bytes | None
    ) -> dict[str, Any]:
        """The header. It and the arrays are brought up to this version; any `data` is checked."""
        try:
            header: dict[str, Any] = json.loads((metadata or {})[HEADER_KEY])
            kind, version = header["kind"], header["version"]
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise UserError(f"{source} is not a dqn_driver {self.kind}") from error
        if kind != self.kind:
            raise UserError(f"{source} is a dqn_driver {kind}, not a {self.kind}")
        if version not in range(1, self.version + 1):
            raise UserError(
                f"{source} has {kind} format {version}, and this release reads up to "
                f"{self.version}; upgrade dqn_driver"
            )
        if data is not None and (version > 1 or "checksum" in header):
            checksum = _checksum(data)
            if not checksum or data[checksum[0]] != checksum[1]:
                raise self.damaged(source, "its checksum is wrong")
        try:
            for migrate in self.migrations[int(version) - 1 :]:
                migrate(header, arrays)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise self.damaged(source, repr(error)) from error
        except UserError as error:
            raise self.damaged(source, error) from error
        return header

    def damaged(self, source: str, cause: object) -> UserError:
        return UserError(f"{source} is truncated, damaged or not a {self.kind} ({cause})")
