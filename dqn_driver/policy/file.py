"""A self-contained policy: its weights, every setting needed to drive with them, and its task."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_bytes, write_atomically
from dqn_driver.core.formats import Arrays, Format
from dqn_driver.core.settings import parse_values, values_in
from dqn_driver.policy.migrations import policy_from_v1
from dqn_driver.policy.model import Inference
from dqn_driver.policy.models import model_of
from dqn_driver.policy.observations import observation_of
from dqn_driver.policy.onnx_model import GRAPH, OnnxModel, open_graph
from dqn_driver.policy.scene import SceneProfile
from dqn_driver.policy.settings import PolicySettings

POLICY = Format("policy", 2, [policy_from_v1])
MAX_POLICY_BYTES = 64 * 2**20
SHIPPED_POLICY = Path(__file__).with_name("neighborhood.safetensors")
STREETS_POLICY = SHIPPED_POLICY.with_stem("streets")
SHIPPED_POLICIES = {path.stem: path for path in (SHIPPED_POLICY, STREETS_POLICY)}


def policy_path(name: str | Path) -> Path:
    """A file; or, if there is none of that name, a shipped policy."""
    path = Path(name).expanduser()
    return path if os.path.isfile(path) else SHIPPED_POLICIES.get(str(name), path)  # noqa: PTH113


@dataclass
class Policy:
    settings: PolicySettings
    weights: Arrays
    notes: dict[str, Any] = field(default_factory=dict)
    task: dict[str, Any] = field(default_factory=dict)  # the car, map and rules that it trained on
    scene: SceneProfile | None = None

    def doubts(self) -> list[str]:
        """What to say before it drives a real vehicle."""
        doubts, validation = [], self.notes.get("validation")
        if self.notes.get("imitated"):
            doubts.append("it has only copied a recording, and has never driven")
        elif not isinstance(validation, dict):
            doubts.append("it was never validated")
        elif not validation.get("passed"):
            figure = "completion" if "completion" in validation else "unaided_seconds"
            doubts.append(f"it failed its validation ({figure} {validation.get(figure)})")
        if not (self.scene or self.settings.vector_size):
            doubts.append(
                "it does not record its training scenes, so a strange one will not stop it"
            )
        return doubts

    def network(self) -> Inference:
        model = OnnxModel if GRAPH in self.weights else model_of
        return model(self.settings).inference(self.weights)

    @property
    def can_be_refined(self) -> bool:
        """Whether it is the built-in network, with one value for each of a few steering angles."""
        settings = self.settings
        is_plain = (settings.model, settings.head, settings.action_mask) == ("cnn", "values", (1,))
        is_plain &= not (settings.continuous or settings.sprint_speed or settings.action_size)
        is_plain &= not settings.brake
        return is_plain and GRAPH not in self.weights

    def weights_for(self, steering: tuple[float, ...]) -> Arrays:
        """With a head whose values lie between those of its own steering angles."""
        own, first = self.settings.steering_values, int(self.settings.dueling)
        if steering == own:
            return self.weights
        order = np.argsort(own)
        shares = np.array([np.interp(steering, np.sort(own), row) for row in np.eye(len(own))], "f")
        head = {name: self.weights[name] for name in ("head.weight", "head.bias")}
        return self.weights | {
            name: np.concatenate([rows[:first], shares.T @ rows[first:][order]])
            for name, rows in head.items()
        }

    def header(self) -> dict[str, Any]:
        settings = values_in(PolicySettings, self.settings)
        scene = self.scene and self.scene.encode()
        return {"settings": settings, "notes": self.notes, "task": self.task, "scene": scene}

    def encode(self) -> bytes:
        return POLICY.encode(self.header(), self.weights)

    def save(self, path: Path) -> None:
        write_atomically(path, self.encode())

    @classmethod
    def decode(cls, data: bytes, source: str) -> "Policy":
        if len(data) > MAX_POLICY_BYTES:
            raise UserError(f"{source} is larger than the limit of {MAX_POLICY_BYTES >> 20} MiB")
        policy = cls._of(*POLICY.decode(data, source), source)
        if not model_of(policy.settings).fits(policy.weights):
            raise POLICY.damaged(source, "its weights do not fit its network")
        arrays = (array for name, array in policy.weights.items() if name != GRAPH)
        if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays):
            raise UserError(f"{source} has weights that are not finite float32 numbers")
        return policy

    @classmethod
    def from_onnx(cls, data: bytes, source: str) -> "Policy":
        try:
            metadata = open_graph(data).get_modelmeta().custom_metadata_map
        except UserError as error:
            raise UserError(f"cannot run {source}: {error}") from error
        return cls._of(
            POLICY.open(metadata, {}, source, data), {GRAPH: np.frombuffer(data, "u1")}, source
        )

    @classmethod
    def load(cls, path: Path) -> "Policy":
        """From safetensors or ONNX. One that cannot decide on a grey stack never gets the wheel."""
        decode = cls.from_onnx if path.suffix.lower() == ".onnx" else cls.decode
        policy = decode(read_bytes(path, "policy", MAX_POLICY_BYTES), str(path))
        settings, model = policy.settings, model_of(policy.settings)
        frames = np.full((settings.stack_depth, *settings.frame_shape), 100, settings.frame_dtype)
        try:
            with np.errstate(all="ignore"):
                q = policy.network()(frames, np.zeros(model.state_size, np.float32))
        except UserError as error:
            raise UserError(f"cannot run {path}: {error}") from error
        except Exception as error:
            raise POLICY.damaged(
                str(path), "it does not take the input that it describes"
            ) from error
        if q.shape != (model.rows * model.columns + model.memory_size,) or not np.isfinite(q).all():
            raise UserError(f"{path} does not give the finite outputs that it describes")
        return policy

    @classmethod
    def _of(cls, header: dict[str, Any], weights: Arrays, source: str) -> "Policy":
        if not all(isinstance(header.get(part), dict) for part in ("settings", "notes", "task")):
            raise POLICY.damaged(source, "its header is incomplete")
        try:
            settings = PolicySettings(**parse_values(PolicySettings, header["settings"]))
            observation_of(settings).check()
            model_of(settings).check()
            scene = SceneProfile.decode(header["scene"], settings) if header.get("scene") else None
        except UserError as error:
            raise POLICY.damaged(source, error) from error
        return cls(settings, weights, header["notes"], header["task"], scene)
