"""Each `algorithm:=` as plain data: the class that learns, and the settings that suit it."""

from typing import Any, NamedTuple

UNCERTAIN = ("posterior", "ucb", "vpi", "epsilon")


class Algorithm(NamedTuple):
    learner: str  # as module.Class, in dqn_driver.learners
    fixed: dict[str, Any]  # what makes it this algorithm
    defaults: dict[str, Any]
    driving: dict[str, Any]  # further defaults for a car
    explorations: tuple[str, ...] = ("epsilon",)  # the first is the default
    on_policy: bool = False
    needs: str = "torch"


_ANY: dict[str, Any] = {
    "approximator": "network",
    "head": "values",
    "continuous": False,
    "memory_units": 0,
}
_SINGLE = _ANY | {"double_targets": False}
_SIMPLE = _SINGLE | {"stack_depth": 1, "command_history": 0, "speed_input": False}
_TABLE = _SIMPLE | {"approximator": "tiles", "tilings": 1}
_RADIAL = _SIMPLE | {"approximator": "radial"}
_TREES = _SIMPLE | {"approximator": "trees"}
_NO_EPSILON = {"epsilon_start": 0.0, "epsilon_end": 0.0}

_OWN_EXPLORATION = {"epsilon_end": 0.0, "epsilon_steps": 200}
_AT_ONCE = {"prefill_steps": 1, "updates_per_step": 1.0}
_STEPWISE = _AT_ONCE | {"learning_rate": 0.02}
_REFITS = {"updates_per_step": 0.002, "prefill_steps": 1, "batch_size": 5000, "n_steps": 1}
_LANE = {"observation": "lane", "epsilon_steps": 1000, "epsilon_end": 0.2}
_LANE_TABLE = _LANE | {"cells": (2, 2, 11), "gamma": 0.2}

ALGORITHMS = {
    "dqn": Algorithm("dqn.DQN", _ANY, {}, {}),
    "double_dqn": Algorithm("dqn.DQN", _ANY | {"double_targets": True}, {}, {}),
    "averaged_dqn": Algorithm("averaged_dqn.AveragedDQN", _ANY, {"snapshots": 4}, {}),
    "weighted_dqn": Algorithm("weighted_dqn.WeightedDQN", _SINGLE, {"snapshots": 4}, {}),
    "bootstrapped_dqn": Algorithm(
        "bootstrapped_dqn.BootstrappedDQN",
        _ANY | {"head": "votes"},
        _OWN_EXPLORATION,
        {},
        ("episode_head", *UNCERTAIN),
    ),
    "particle_dqn": Algorithm(
        "particle_dqn.ParticleDQN", _ANY | {"head": "particles"}, _OWN_EXPLORATION, {}, UNCERTAIN
    ),
    "gaussian_dqn": Algorithm(
        "gaussian_dqn.GaussianDQN", _ANY | {"head": "gaussian"}, _OWN_EXPLORATION, {}, UNCERTAIN
    ),
    "ppo": Algorithm(
        "ppo.PPO",
        {"approximator": "network", "head": "logits", "continuous": False, "double_targets": False}
        | {"weight_averaging": 0.0, **_NO_EPSILON},
        _AT_ONCE | {"memory_units": 16, "dueling": False, "learning_rate": 1e-3},
        {"epochs": 8},
        ("softmax",),
        on_policy=True,
    ),
    "ddpg": Algorithm(
        "ddpg.DDPG",
        _SINGLE | {"continuous": True, "dueling": False},
        _NO_EPSILON
        | {
            "target_rate": 0.02,
            "update_interval": 25,
            "noise_scale": 0.8,
            "noise_correlation": 0.95,
        },
        {"sprint_speed": 11.0, "speed_input": True, "noise_scale": 0.2, "noise_correlation": 0.7},
        ("noise",),
    ),
    "q_learning": Algorithm("q_learning.QLearning", _TABLE, _STEPWISE, _LANE_TABLE, needs="numpy"),
    "double_q_learning": Algorithm(
        "q_learning.DoubleQLearning",
        _TABLE | {"double_targets": True},
        _STEPWISE,
        _LANE_TABLE,
        needs="numpy",
    ),
    "weighted_q_learning": Algorithm(
        "q_learning.WeightedQLearning", _TABLE, _STEPWISE, _LANE_TABLE, needs="scipy"
    ),
    "rq_learning": Algorithm(
        "rq_learning.RQLearning", _TABLE, _STEPWISE, _LANE_TABLE, needs="numpy"
    ),
    "sarsa_lambda": Algorithm(
        "sarsa_lambda.SarsaLambda",
        _SIMPLE | {"approximator": "tiles"},
        _AT_ONCE | {"tilings": 8, "learning_rate": 0.3, "epsilon_start": 0.1},
        _LANE | {"cells": (2, 2, 7), "trace_decay": 0.5},
        on_policy=True,
        needs="numpy",
    ),
    "lspi": Algorithm("lspi.LSPI", _RADIAL, _REFITS, _LANE | {"cells": (3, 3, 7)}, needs="numpy"),
    "fqi": Algorithm("fqi.FQI", _TREES, _REFITS, _LANE, needs="sklearn"),
    "boosted_fqi": Algorithm(
        "fqi.BoostedFQI", _TREES, _REFITS | {"trees": 16}, _LANE, needs="sklearn"
    ),
    "reinforce": Algorithm(
        "reinforce.Reinforce",
        _RADIAL | {"continuous": True, "noise_correlation": 0.0, **_NO_EPSILON},
        _AT_ONCE | {"learning_rate": 1.0, "noise_scale": 0.5, "rollout_steps": 100},
        {"observation": "lane", "cells": (1, 1, 7)},
        ("noise",),
        on_policy=True,
        needs="numpy",
    ),
}
