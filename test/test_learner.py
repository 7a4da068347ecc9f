import math
from itertools import groupby

import numpy as np
import pytest
import torch
from samples import TINY, configured, episode, random_policy

from dqn_driver.agents.deep.augment import mirror_half
from dqn_driver.agents.networks import Network, load_arrays
from dqn_driver.agents.replay import Batch
from dqn_driver.core.errors import UserError
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.task.actions import ActionTable
from dqn_driver.task.lane import LaneSensor
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending
from dqn_driver.task.rewards import CentreLine
from dqn_driver.task.roads import RoadMap
from dqn_driver.training.checkpoint import load_checkpoint, save_checkpoint
from dqn_driver.training.config import Config
from dqn_driver.training.trainer import Trainer


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"colour": "grey", "dueling": False, "command_history": 0, "hidden_activation": "relu"},
        TINY | {"conv_pooling": True, "conv_strides": (1,), "standardise": False},
        {"hidden_units": (16, 8), "hidden_activation": "none"},
        {"head": "particles", "heads": 3},
    ],
)
def test_the_network_that_drives_is_the_one_that_was_trained(options):
    config, rng = (
        PolicySettings(**{n: v for n, v in options.items() if n != "replay_capacity"}),
        np.random.default_rng(0),
    )
    policy, network = random_policy(config), Network(config)
    load_arrays(network, policy.weights)
    frames = rng.integers(0, 256, (config.stack_depth, *config.frame_shape), np.uint8)
    state = rng.uniform(-1, 1, config.command_history).astype("f")
    trained = network(torch.tensor(frames[None]), torch.tensor(state[None])).flatten().detach()
    np.testing.assert_allclose(policy.network()(frames, state), trained, atol=1e-4)


@pytest.mark.parametrize("algorithm", ["dqn", "double_dqn"])
@pytest.mark.parametrize(("ending", "best"), [(Ending.TIME_LIMIT, 2), (Ending.OFF_ROAD, 1)])
def test_values_converge_to_the_known_answer(algorithm, ending, best):
    """Action 3 pays 1. With a discount of a half that is worth 2, unless it ends the episode."""
    plain = {"guide_weight": 0, "task_weight": 1, "crash_penalty": 0, "mirror": False}
    plain |= {"normalise_rewards": False, "advantage_weight": 0, "command_history": 2}
    plain |= {"target_update_interval": 25, "target_rate": 0}
    config = configured(**TINY, **plain, algorithm=algorithm, gamma=0.5, learning_rate=0.005)
    training = Trainer(config)
    for number in range(50):
        steps = episode(config, 2, ending, number)
        steps["action"], steps["reward"] = number % 5, number % 5 == 3
        training.remember(steps)
    for _ in range(400):
        training.update()
    q = training.policy().network()(np.zeros((2, 6, 8, 1), np.uint8), np.zeros(2, "f"))
    np.testing.assert_allclose(q, best - 1 + (np.arange(5) == 3), atol=0.1)


def test_a_restored_learner_goes_on_exactly_as_the_original(tmp_path):
    config = Config(**TINY)
    original, steps = Trainer(config), episode(config, 200)
    steps["frame"] = np.random.default_rng(0).integers(0, 256, steps["frame"].shape)
    original.remember(steps)
    for _ in range(30):
        original.update()
    save_checkpoint(tmp_path / "state", *original.get_state())
    restored = Trainer(config)
    restored.set_state(*load_checkpoint(tmp_path / "state"))
    for _ in range(30):
        original.update()
        restored.update()
    assert restored.epsilon == original.epsilon < 1
    np.testing.assert_equal(restored.get_state(), original.get_state())


def test_mirroring_flips_frames_commands_and_actions_together():
    frames = np.tile(np.arange(6, dtype=np.uint8).reshape(2, 3), (2, 1, 1, 1, 1))
    states = np.ones((2, 1), "f")
    chosen = np.array([0, 0]), np.ones((2, 2)), np.array([[0, 1, 2]] * 2)
    batch = Batch(frames, states, *chosen, None, None, None, frames.copy(), states.copy(), None)
    mirror_half(batch, ActionTable(Config(steering_values=(-1, 0, 1))), sided=1)
    for stacks in (batch.frames, batch.next_frames):
        assert stacks[:, 0, 0].tolist() == [[[3, 4, 5], [0, 1, 2]], [[0, 1, 2], [3, 4, 5]]]
    assert batch.states.tolist() == batch.next_states.tolist() == [[-1], [1]]
    assert batch.actions.tolist() == [2, 0]
    assert batch.commands.tolist() == [[-1, 1], [1, 1]]
    assert batch.labels.tolist() == [[2, 1, 0], [0, 1, 2]]


def guided(config, steps, folder):
    (folder / "corner.csv").write_text("x,y\n0,0\n100,0\n100,100\n")
    return CentreLine(config.but(map=str(folder / "corner.csv"))).shaped(steps)


@pytest.mark.parametrize(("x", "y", "best"), [(10, 0, 0), (10, 2.5, 0.5), (96, 0, -1)])
def test_the_guide_steers_back_to_the_line_and_round_a_left_corner(tmp_path, x, y, best):
    config = Config(**TINY, guide_steps=0)
    steps = episode(config, 5)
    steps["x"], steps["y"], steps["steering"] = x, y, config.steering_values
    rewards = guided(config, steps, tmp_path)
    assert config.steering_values[rewards.action.argmax()] == best
    np.testing.assert_allclose(rewards.labels, rewards.action - rewards.action[:, None])


@pytest.mark.parametrize(("x", "speed"), [(10, 14), (85, 9)])
def test_the_guide_sprints_on_a_straight_and_slows_for_a_corner(tmp_path, x, speed):
    config = Config(**TINY, sprint_speed=14)
    steps, actions = episode(config, 10), ActionTable(config)
    steps["x"], steps["steering"], steps["action"] = x, actions.steering, range(10)
    assert actions.speeds[guided(config, steps, tmp_path).action.argmax()] == speed
    assert actions.mirrored == [4, 3, 2, 1, 0, 9, 8, 7, 6, 5]


def test_a_loss_that_is_not_finite_ends_training():
    training = Trainer(Config(**TINY, task_weight=1))
    steps = episode(training.config, 20)
    steps["reward"] = np.nan
    training.remember(steps)
    with pytest.raises(UserError, match="not finite"):
        training.update()


def test_values_that_run_away_end_training():
    training = Trainer(Config(**TINY, learning_rate=10, weight_decay=0, hidden_activation="none"))
    steps = episode(training.config, 50)
    steps["frame"] = np.random.default_rng(0).integers(0, 256, steps["frame"].shape)
    training.remember(steps)
    with pytest.raises(UserError, match="run away"):
        for _ in range(100):
            training.update()


def test_rewards_can_be_clipped():
    config = Config(**TINY, guide_weight=0, task_weight=1, reward_clip=1)
    steps = episode(config, 3)
    steps["reward"] = -5, 0.5, 5
    assert CentreLine(config).shaped(steps).arrival.tolist() == [-1, 0.5, 1]


@pytest.mark.parametrize(
    ("pose", "state"),
    [
        ((50, 1, 0), (1, 0, -math.asin(1 / 9))),
        ((50, 1, math.pi + 0.2), (-1, 0.2, math.asin(1 / 9) - 0.2)),
    ],
)
def test_lane_state_on_a_straight_road_either_way(pose, state):
    sensor = LaneSensor(Config(), RoadMap.with_width(np.array([[(0, 0), (100, 0)]], float), 8))
    np.testing.assert_allclose(sensor(Pose(*pose)).ravel() * (2.1, 0.5, 0.75), state, atol=1e-5)
    assert sensor(Pose(50, 20, 0)) is None


def test_a_random_action_is_held_for_a_few_steps():
    explorer, actions = Explorer(Config(epsilon_hold=4)), []
    for _ in range(3000):
        actions.append(explorer.any_action(50, None) if explorer.wanders(0.1) else None)
    runs = [len(list(run)) for action, run in groupby(actions) if action is not None]
    assert np.mean(runs) == pytest.approx(2.5, abs=0.2)


@pytest.mark.parametrize(("advantage_weight", "gap"), [(0, 1), (0.5, 2)])
def test_advantage_learning_widens_the_gap_between_actions(advantage_weight, gap):
    plain = {"guide_weight": 0, "normalise_rewards": False, "gamma": 0, "n_steps": 1}
    plain |= {"mirror": False, "weight_decay": 0, "weight_averaging": 0, "optimism": 0.5}
    config = Config(**TINY | plain, advantage_weight=advantage_weight, learning_rate=0.01)
    trainer, steps = Trainer(config), episode(config, 101)
    steps["action"] = np.arange(101) % 5
    steps["reward"][1:] = steps["action"][:-1] == 0
    trainer.remember(steps)
    for _ in range(300):
        trainer.update()
    q = trainer.policy().network()(np.stack([steps["frame"][0]] * 2), steps["state"][0])
    assert q[0] - q[1:].mean() == pytest.approx(gap, abs=0.15)
