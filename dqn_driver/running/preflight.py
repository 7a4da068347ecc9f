"""Refusing a training run that cannot work, before anything starts."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from dqn_driver.config import Config
from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.errors import UserError
from dqn_driver.learning.replay import record_dtype
from dqn_driver.policy.file import Policy
from dqn_driver.policy.teachers import PolicyTeacher
from dqn_driver.running.combinations import conflicts
from dqn_driver.running.resolving import NAMED_TEACHERS, resolve
from dqn_driver.task.maps import load_map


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


def _check_memory(config: Config) -> None:
    needed = config.replay_capacity * record_dtype(config).itemsize
    free = psutil.virtual_memory().available
    if needed > free:
        raise UserError(
            f"replay_capacity {config.replay_capacity} needs {needed / 1e9:.1f} GB of memory, "
            f"and {free / 1e9:.1f} GB is free"
        )
