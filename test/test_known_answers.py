"""Each learner on tasks whose answer is known, in a loop with no ROS."""

import numpy as np
import pytest
from samples import TINY, configured, score_of, trained, training

from dqn_driver.agents.algorithms import ALGORITHMS
from dqn_driver.policy.file import Policy
from dqn_driver.training.checkpoint import load_checkpoint, save_checkpoint
from dqn_driver.training.trainer import Trainer

QUICK = {"gamma": 0.5, "n_steps": 1, "prefill_steps": 50, "hidden_units": (32,), "max_steps": 600}
QUICK |= {"q_max": 2.0, "target_update_interval": 20}
PARTICULAR = {
    "ppo": {"rollout_steps": 64, "learning_rate": 0.01},
    "ddpg": {"learning_rate": 0.005, "max_steps": 1200},
    "reinforce": {"max_steps": 3000, "learning_rate": 0.5},
}


@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_learner_learns_and_comes_back_from_its_files(name, tmp_path):
    """The best return is 10. Chance gets 0.5 on Echo, and doing nothing gets 7.5 on Aim."""
    env = "toy_envs:Aim-v0" if ALGORITHMS[name].fixed["continuous"] else "toy_envs:Echo-v0"
    config = configured(gym_env=env, algorithm=name, **QUICK | PARTICULAR.get(name, {}))
    trainer, restored = trained(config), Trainer(config)
    save_checkpoint(tmp_path / "state", *trainer.get_state())
    restored.set_state(*load_checkpoint(tmp_path / "state"))
    np.testing.assert_equal(restored.get_state(), trainer.get_state())
    restored.policy().save(tmp_path / "policy")
    assert score_of(Policy.load(tmp_path / "policy"), config)["mean_return"] > 9


@pytest.mark.parametrize(
    "options",
    [
        {"optimiser": "rmsprop", "loss": "squared"},
        {"optimiser": "centred_rmsprop", "epsilon_decay": "exponential"},
        {"optimiser": "adadelta", "reward_clip": 0.5},
        {"algorithm": "particle_dqn", "exploration": "vpi", "posterior_update": "mean"},
        {"algorithm": "gaussian_dqn", "exploration": "ucb", "posterior_update": "optimistic"},
    ],
    ids=str,
)
def test_each_option_still_learns(options):
    config = configured(gym_env="toy_envs:Echo-v0", **QUICK, **options)
    assert score_of(trained(config).policy(), config)["mean_return"] == 10


@pytest.mark.parametrize(("units", "low", "high"), [(16, 1, 1), (0, 0.3, 0.7)])
def test_ppo_remembers_by_its_lstm(units, low, high):
    options = {"memory_units": units, "max_steps": 2500, "gamma": 0.9, "learning_rate": 0.01}
    config = configured(
        gym_env="toy_envs:Recall-v0", algorithm="ppo", rollout_steps=96, **QUICK | options
    )
    assert low <= score_of(trained(config).policy(), config, 60)["mean_return"] <= high


def test_q_learning_overestimates_van_hasselts_grid_and_the_others_come_closer():
    truth = 5 * 0.95**4 - sum(0.95**k for k in range(4))
    options = {"gamma": 0.95, "rate_exponent": 0.8, "learning_rate": 1e-9, "max_steps": 8000}
    options |= {"epsilon_end": 0.3, "epsilon_steps": 500}

    def error(name):
        configs = (
            configured(gym_env="toy_envs:NoisyGrid-v0", algorithm=name, seed=seed, **options)
            for seed in range(3)
        )
        return np.mean([trained(config).learner.q[0].max() for config in configs]) - truth

    plain = error("q_learning")
    assert plain > 3
    assert abs(error("double_q_learning")) < plain
    assert abs(error("weighted_q_learning")) < plain


@pytest.mark.parametrize(
    ("options", "finds_it"),
    [
        ({"algorithm": "dqn", "epsilon_end": 0.1}, False),
        ({"algorithm": "bootstrapped_dqn"}, True),
        (
            {"algorithm": "particle_dqn", "exploration": "ucb", "posterior_update": "optimistic"},
            True,
        ),
        (
            {"algorithm": "gaussian_dqn", "exploration": "ucb", "posterior_update": "optimistic"},
            True,
        ),
    ],
    ids=str,
)
def test_deep_exploration_finds_the_end_of_a_chain(options, finds_it):
    same = {"gamma": 0.8, "q_min": -1.0, "q_max": 1.0, "confidence": 0.99, "hidden_units": (256,)}
    same |= {"learning_rate": 3e-4, "updates_per_step": 1.0, "weight_averaging": 0.0}
    same |= {"epsilon_steps": 100, "max_steps": 2500, "seed": 1}
    config = configured(gym_env="toy_envs:Chain-v0", **QUICK | same | options)
    # The Gaussian learner needs longer on about one seed in four.
    seeds = range(2, 8) if config.algorithm == "gaussian_dqn" else [1]
    trainers = (trainer for seed in seeds for trainer in training(config.but(seed=seed)))
    assert any(1 in trainer.replay["reward"] for trainer in trainers) == finds_it


def test_a_masked_action_is_never_taken():
    small = TINY | {"max_steps": 300, "epsilon_end": 0.5}
    replay = trained(configured(**small, action_mask=(1, 1, 1, 1, 0), max_steering_step=0.5)).replay
    assert set(replay["action"][:300]) == {0, 1, 2, 3}
    assert np.abs(replay["steering"] - replay["state"][:, 0]).max() == 0.5


def test_a_lane_learner_drives_the_neighborhood():
    config = configured(algorithm="sarsa_lambda", max_steps=3000)
    assert score_of(trained(config).policy(), config, 10)["completion"] >= 0.8
