"""Which run this is: a new one, or an old one with the settings that it had."""

import secrets
from typing import Any

from dqn_driver.config.loading import read_parameter_file
from dqn_driver.errors import UserError
from dqn_driver.learning.checkpoint import checkpoint_header
from dqn_driver.running.resolving import POLICY_SETTINGS
from dqn_driver.running.run_directory import RunDirectory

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


def _resumed(directory: RunDirectory, values: dict[str, Any]) -> dict[str, Any]:
    saved = read_parameter_file(directory.config)
    for name in FIXED_BY_CHECKPOINT:
        if name in values and name in saved and values[name] != saved[name]:
            raise UserError(f"{name} cannot change on a resume; this run has {saved[name]}")
    if not directory.checkpoint.exists():
        return saved | values
    first = checkpoint_header(directory.checkpoint)["next_episode"]
    return saved | values | {"first_episode": first, "policy": ""}
