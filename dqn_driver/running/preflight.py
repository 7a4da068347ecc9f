"""Settling a training run's directory and settings, and refusing early what cannot work."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from dqn_driver.config import Config
from dqn_driver.config.loading import read_parameter_file
from dqn_driver.config.run import REAL_VEHICLES
from dqn_driver.errors import UserError
from dqn_driver.learning.checkpoint import checkpoint_header
from dqn_driver.learning.replay import bytes_per_step
from dqn_driver.learning.steps import step_dtype
from dqn_driver.policy.file import Policy
from dqn_driver.running.resolving import POLICY_SETTINGS, resolve
from dqn_driver.running.run_directory import RunDirectory
from dqn_driver.task.maps import load_map

FIXED_BY_CHECKPOINT = [
    *POLICY_SETTINGS,
    "vehicle",
    "algorithm",
    "replay_capacity",
    "freeze_convolutions",
]


def locate_run(values: dict[str, Any]) -> dict[str, Any]:
    """Settles the run directory and, on a resume, adds the settings that the run had."""
    resume = values.get("resume", False)
    name = values.get("run_dir", "")
    directory = RunDirectory.latest() if resume and not name else RunDirectory.named_or_new(name)
    directory.check(resume)
    return (_resumed(directory, values) if resume else values) | {"run_dir": str(directory.path)}


def resolve_training(values: dict[str, Any]) -> Config:
    config = resolve(values | {"mode": "train"})
    if config.offline and config.record:
        raise UserError("training from bags alone drives nothing, so there is nothing to record")
    if config.imitate and not config.offline:
        raise UserError("imitate is for training from bags alone; then go on from its policy:=FILE")
    if config.vehicle in REAL_VEHICLES and not config.offline:
        raise UserError(
            f"vehicle:={config.vehicle} cannot be reset, so it cannot train; train in a simulator"
        )
    if config.freeze_convolutions and not (config.policy or config.resume):
        raise UserError("freeze_convolutions needs policy:=FILE to take the convolutions from")
    if not find_spec("torch"):
        raise UserError("training needs torch: pip install torch")
    if config.watch_only:
        raise UserError("watch_only sends no commands, so there would be nothing to learn from")
    if config.policy.lower().endswith(".onnx"):
        raise UserError(
            "an ONNX file can only drive; train from the .safetensors that it was exported from"
        )
    if config.policy:
        Policy.load(Path(config.policy))
    _check_memory(config)
    load_map(config)
    return config


def _resumed(directory: RunDirectory, values: dict[str, Any]) -> dict[str, Any]:
    saved = read_parameter_file(directory.config)
    for name in FIXED_BY_CHECKPOINT:
        if name in values and name in saved and values[name] != saved[name]:
            raise UserError(f"{name} cannot change on a resume; this run has {saved[name]}")
    if not directory.checkpoint.exists():
        return saved | values
    first = checkpoint_header(directory.checkpoint)["next_episode"]
    return saved | values | {"first_episode": first, "policy": ""}


def _check_memory(config: Config) -> None:
    needed = config.replay_capacity * bytes_per_step(step_dtype(config), config.stack_depth)
    free = psutil.virtual_memory().available
    if needed > free:
        raise UserError(
            f"replay_capacity {config.replay_capacity} needs {needed / 1e9:.1f} GB of memory, "
            f"and {free / 1e9:.1f} GB is free"
        )
