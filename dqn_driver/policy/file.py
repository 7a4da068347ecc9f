"""A self-contained policy: its weights, and every setting needed to drive with them."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.config.fields import build, extract
from dqn_driver.config.policy import PolicySettings
from dqn_driver.errors import UserError
from dqn_driver.files import read_bytes, write_atomically
from dqn_driver.payload import Arrays, Format
from dqn_driver.policy.actor import Network
from dqn_driver.policy.approximators import APPROXIMATORS
from dqn_driver.policy.architecture import Architecture
from dqn_driver.policy.numpy_network import NumpyNetwork

POLICY = Format("policy", 1)
MAX_POLICY_BYTES = 64 * 2**20


@dataclass
class Policy:
    settings: PolicySettings
    weights: Arrays
    notes: dict[str, Any] = field(default_factory=dict)

    def network(self) -> Network:
        architecture, weights = Architecture(self.settings), self.weights
        if self.settings.approximator == "network":
            return NumpyNetwork(architecture, weights)
        model = APPROXIMATORS[self.settings.approximator](architecture)
        return lambda frames, _state: model.predict(weights, frames.ravel())

    def header(self) -> dict[str, Any]:
        return {"settings": asdict(extract(PolicySettings, self.settings)), "notes": self.notes}

    def encode(self) -> bytes:
        return POLICY.encode(self.header(), self.weights)

    def save(self, path: Path) -> None:
        write_atomically(path, self.encode())

    @classmethod
    def decode(cls, data: bytes, source: str) -> "Policy":
        if len(data) > MAX_POLICY_BYTES:
            raise UserError(f"{source} is larger than the limit of {MAX_POLICY_BYTES >> 20} MiB")
        header, weights = POLICY.decode(data, source)
        settings = settings_in(header, source)
        expected = Architecture(settings).weight_shapes()
        if {name: array.shape for name, array in weights.items()} != expected:
            raise POLICY.damaged(source, "its weights do not fit its network")
        if not all(
            array.dtype == np.float32 and np.isfinite(array).all() for array in weights.values()
        ):
            raise UserError(f"{source} has weights that are not finite float32 numbers")
        return cls(settings, weights, header["notes"])

    @classmethod
    def load(cls, path: Path) -> "Policy":
        return cls.decode(read_bytes(path, "policy", MAX_POLICY_BYTES), str(path))


def settings_in(header: dict[str, Any], source: str) -> PolicySettings:
    if not all(isinstance(header.get(part), dict) for part in ("settings", "notes")):
        raise POLICY.damaged(source, "its header is incomplete")
    try:
        return build(PolicySettings, header["settings"])
    except UserError as error:
        raise POLICY.damaged(source, error) from error
