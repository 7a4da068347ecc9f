"""Named arrays with a versioned JSON header, as safetensors. Every stored or sent blob is one."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from dqn_driver.errors import UserError

HEADER_KEY = "dqn_driver"
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Format:
    kind: str
    version: int

    def metadata(self, header: dict[str, Any]) -> dict[str, str]:
        return {HEADER_KEY: json.dumps({"kind": self.kind, "version": self.version, **header})}

    def encode(self, header: dict[str, Any], arrays: Arrays) -> bytes:
        dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return safetensors.numpy.save(dense, self.metadata(header))

    def decode(self, data: bytes, source: str) -> tuple[dict[str, Any], Arrays]:
        try:
            arrays = safetensors.numpy.load(data)
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise self.damaged(source, error) from error
        # The library reads metadata from files only; it has just checked this header.
        table = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        return self.header(table.get("__metadata__"), source), arrays

    def header(self, metadata: dict[str, str] | None, source: str) -> dict[str, Any]:
        try:
            header: dict[str, Any] = json.loads((metadata or {})[HEADER_KEY])
            kind, version = header["kind"], header["version"]
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise UserError(f"{source} is not a dqn_driver {self.kind}") from error
        if kind != self.kind:
            raise UserError(f"{source} is a dqn_driver {kind}, not a {self.kind}")
        if version != self.version:
            raise UserError(
                f"{source} has {kind} format {version}, and this release reads format "
                f"{self.version}; upgrade dqn_driver"
            )
        return header

    def damaged(self, source: str, cause: object) -> UserError:
        return UserError(f"{source} is truncated, damaged or not a {self.kind} ({cause})")
