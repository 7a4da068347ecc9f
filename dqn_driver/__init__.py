"""Teaches a car to drive from its camera, on a ROS 2 graph."""

import importlib
import os
from typing import Any

__version__ = "0.2.0"
# The public names. Each is imported when it is first used, which keeps the nodes small.
_HOMES = {
    "api": "train evaluate load_policy",
    "core.errors": "UserError",
    "core.settings": "Settings setting",
    "training.config": "Config",
    "vehicles.vehicle": "Vehicle SimulatedVehicle",
    "vehicles.commands": "CommandMessage",
    "vehicles.car_world": "CarWorld CarState",
    "task.pose": "Pose",
    "agents.deep.base": "DeepLearner",
    "agents.deep.dqn": "DQN",
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# A launcher's nodes load Gymnasium only if they use it, since a car has little memory to spare.
if "DQN_DRIVER_SESSION" not in os.environ:
    importlib.import_module(f"{__name__}.vehicles.sim.registration")
