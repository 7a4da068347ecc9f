"""From what the user asked for to a whole configuration."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from dqn_driver.config import Config
from dqn_driver.config.algorithms import ALGORITHMS
from dqn_driver.config.policy import LANE_SIZE, PolicySettings
from dqn_driver.config.run import REAL_VEHICLES
from dqn_driver.errors import UserError
from dqn_driver.policy.loading import load_runnable

NAMED_TEACHERS = ("scripted", "human")
POLICY_SETTINGS = [field.name for field in fields(PolicySettings)]
SIMULATOR_DEFAULTS: dict[str, Any] = {"armed": True, "max_speed": 60.0, "max_steering_rate": 0.0}
# Steps are dear and the CPU idle. A late frame should not brake the car in mid-lesson.
REAL_TIME_TRAINING_DEFAULTS: dict[str, Any] = {
    "updates_per_step": 1.0,
    "validation_episodes": 12,
    "watchdog": 0.5,
}
# The driving task's learner leans on its guide, which other tasks do not have.
GYMNASIUM_DEFAULTS: dict[str, Any] = {
    "gamma": 0.99, "n_steps": 5, "learning_rate": 1e-3,
    "weight_decay": 0.01, "target_update_interval": 100, "updates_per_step": 0.5,
    "task_weight": 1.0, "guide_weight": 0.0, "crash_penalty": 0.0,
    "mirror": False, "colour_jitter": 0.0, "command_history": 0,
    "prefill_steps": 500, "epsilon_steps": 4000, "epsilon_end": 0.03,
    "validation_episodes": 10, "validation_interval": 2000, "q_min": 0.0, "q_max": 100.0,
}  # fmt: skip
OFFLINE_DEFAULTS: dict[str, Any] = {"conservative_weight": 0.05, "updates_per_step": 0.25}
LANE_DEFAULTS: dict[str, Any] = {"vector_size": LANE_SIZE, "stack_depth": 1, "standardise": False}
FINE_TUNING_DEFAULTS: dict[str, Any] = {"epsilon_start": 0.1, "learning_rate": 5e-4}


def resolve(values: dict[str, Any]) -> Config:
    """Fills in the policy's own settings, and the defaults that depend on the vehicle."""
    values = _with_absolute_paths(values)
    # A launcher passes every setting on, so its nodes need not each open the policy.
    if values.get("policy") and not values.keys() >= set(POLICY_SETTINGS):
        values = _with_policy_settings(values)
    if values.get("gym_env"):
        values = {"vehicle": "gymnasium", "algorithm": "double_dqn"} | values
    if values.get("teacher") == "human":
        values = {"real_time": True} | values
    plain = Config(**values)
    if (plain.action_size or plain.gym_env) and plain.vehicle != "gymnasium":
        raise UserError(
            "this is a policy or a setting for Gymnasium; name its environment, with "
            "gym_env:= or --gym-env"
        )
    defaults = {} if plain.vehicle in REAL_VEHICLES else dict(SIMULATOR_DEFAULTS)
    if plain.mode == "train" and not plain.lockstep:
        defaults |= REAL_TIME_TRAINING_DEFAULTS
    if plain.vehicle == "gymnasium":
        defaults |= GYMNASIUM_DEFAULTS
    if plain.offline:
        defaults |= OFFLINE_DEFAULTS
    if plain.mode == "train":
        defaults |= _for_learner(plain)
    if (defaults | values).get("observation") == "lane":
        defaults |= LANE_DEFAULTS
    config = Config(**(defaults | values))
    if config.vehicle == "gymnasium" and config.observation == "lane":
        raise UserError("observation:=lane needs a car on a map, not Gymnasium")
    if config.vehicle != "gymnasium" and config.vector_size != LANE_SIZE * (
        config.observation == "lane"
    ):
        raise UserError("vector_size is set by the observation; leave it out")
    return config


def _for_learner(plain: Config) -> dict[str, Any]:
    algorithm = ALGORITHMS[plain.algorithm]
    defaults = {"exploration": algorithm.explorations[0], **algorithm.defaults}
    if plain.vehicle != "gymnasium":
        defaults |= algorithm.driving
    if plain.policy:
        defaults |= {
            name: min(v, defaults.get(name, v)) for name, v in FINE_TUNING_DEFAULTS.items()
        }
    if plain.optimiser == "adadelta":  # it finds its own step size, which this only scales
        defaults["learning_rate"] = 1.0
    return defaults | algorithm.fixed


def _with_absolute_paths(values: dict[str, Any]) -> dict[str, Any]:
    """So that a run can be resumed from another folder."""
    names = [
        "policy",
        "video",
        *(["map"] if Path(values.get("map", "")).expanduser().is_file() else []),
        *(["teacher"] if values.get("teacher") not in NAMED_TEACHERS else []),
    ]
    return values | {
        n: str(Path(values[n]).expanduser().absolute()) for n in names if values.get(n)
    }


def _with_policy_settings(values: dict[str, Any]) -> dict[str, Any]:
    own = asdict(load_runnable(Path(values["policy"])).settings)
    for name in POLICY_SETTINGS:
        if values.get(name, own[name]) != own[name]:
            raise UserError(f"{name} is {own[name]} in the policy file, and cannot be changed")
    return values | own
