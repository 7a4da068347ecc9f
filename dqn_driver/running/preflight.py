"""Settling a training run's directory and settings, and refusing early what cannot work."""

import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from dqn_driver.config import Config
from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.config.loading import read_parameter_file
from dqn_driver.errors import UserError
from dqn_driver.learning.checkpoint import checkpoint_header
from dqn_driver.learning.replay import record_dtype
from dqn_driver.policy.file import Policy
from dqn_driver.policy.teachers import PolicyTeacher
from dqn_driver.running.combinations import conflicts
from dqn_driver.running.resolving import NAMED_TEACHERS, POLICY_SETTINGS, resolve
from dqn_driver.running.run_directory import RunDirectory
from dqn_driver.task.maps import load_map

FIXED_BY_CHECKPOINT = [
    *POLICY_SETTINGS,
    "vehicle",
    "algorithm",
    "replay_capacity",
    "freeze_convolutions",
    "snapshots",
    "optimiser",
    "run_id",
]


def locate_run(values: dict[str, Any]) -> dict[str, Any]:
    """Settles the run directory and, on a resume, adds the settings that the run had."""
    resume = values.get("resume", False)
    name = values.get("run_dir", "")
    directory = RunDirectory.latest() if resume and not name else RunDirectory.named_or_new(name)
    directory.check(resume)
    return (_resumed(directory, values) if resume else values) | {"run_dir": str(directory.path)}


def identified(values: dict[str, Any]) -> dict[str, Any]:
    """A new run is a new identity, even if its settings are an old run's config.yaml."""
    return values if values.get("resume") else values | {"run_id": secrets.token_hex(8)}


def resolve_training(values: dict[str, Any]) -> Config:
    config = resolve(values | {"mode": "train"})
    if conflict := next(conflicts(config), None):
        raise UserError(conflict)
    if not find_spec(library := ALGORITHMS[config.algorithm].needs):
        package = library.replace("sklearn", "scikit-learn")
        raise UserError(f"{config.algorithm} needs {package}: pip install {package}")
    if config.teacher and config.teacher not in NAMED_TEACHERS:
        PolicyTeacher(config)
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
    needed = config.replay_capacity * record_dtype(config).itemsize
    free = psutil.virtual_memory().available
    if needed > free:
        raise UserError(
            f"replay_capacity {config.replay_capacity} needs {needed / 1e9:.1f} GB of memory, "
            f"and {free / 1e9:.1f} GB is free"
        )
