"""Small inputs that several tests need."""

import numpy as np

from dqn_driver.config import Config
from dqn_driver.learning.steps import step_dtype
from dqn_driver.policy.architecture import Architecture
from dqn_driver.policy.file import Policy
from dqn_driver.running.fitting import fitted_to_gymnasium
from dqn_driver.running.preflight import resolve_training

TINY = {
    "frame_width": 8,
    "frame_height": 6,
    "colour": "grey",
    "stack_depth": 2,
    "conv_channels": (4,),
    "conv_kernels": (3,),
    "conv_strides": (2,),
    "hidden_units": (32,),
    "replay_capacity": 1000,
}


def random_policy(config=None, seed=0):
    config, rng = config or Config(), np.random.default_rng(seed)
    shapes = Architecture(config).weight_shapes()
    return Policy(
        config, {name: rng.normal(0, 0.1, shape).astype("f") for name, shape in shapes.items()}
    )


def constant_policy(action, config=None):
    policy = random_policy(config)
    policy.weights["head.weight"][:] = 0
    policy.weights["head.bias"][:] = np.arange(len(policy.weights["head.bias"])) == action + 1
    return policy


def episode(config, length, ending=0, number=0):
    steps = np.zeros(length, step_dtype(config))
    steps["episode"], steps["step"], steps["ending"][-1] = number, np.arange(length), ending
    return steps


def configured(**arguments):
    """As `train` would settle these arguments."""
    return resolve_training(fitted_to_gymnasium({"replay_capacity": 20_000} | arguments))
