"""Small inputs that several tests need."""

import tempfile

import numpy as np

from dqn_driver.agents.steps import step_dtype
from dqn_driver.policy.file import Policy
from dqn_driver.policy.models import model_of
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.roads import xy
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.local import train_locally
from dqn_driver.vehicles.world import Split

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
    shapes = model_of(config).weight_shapes()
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
    """Those of these arguments that the learner has no use for are let through."""
    return Config({"replay_capacity": 20_000} | arguments)


def training(config):
    """The trainer after each batch of steps, in a run of the real loop that is never validated."""
    with tempfile.TemporaryDirectory() as folder:
        for run in train_locally(config.but(run_dir=folder, validation_interval=0), 0.0):
            yield run.trainer


def trained(config):
    *_, trainer = training(config)
    return trainer


def score_of(policy, config, episodes=20):
    vehicle, pilot = vehicle_of(config), Pilot(config, policy.network())
    drives = vehicle.world().drives(
        pilot, reward := vehicle.reward(), Split.EVALUATION, range(episodes)
    )
    return reward.new_score(config.episode_steps).add_all(drives).summary()


def circle_route(radius=2.0, inner=0.3, outer=0.5, points=60):
    """Anticlockwise, in DeepRacer's layout. The first row comes twice, and again at the end."""
    turn = np.exp(2j * np.pi * np.array([0, *range(points), 0]) / points)
    return np.hstack([xy(turn * r) for r in (radius, radius - inner, radius + outer)])
