"""Each update rule against a case worked by hand."""

import math

import numpy as np
import pytest
import torch
from pytest import approx
from samples import TINY, configured, episode

from dqn_driver.agents.classic.base import Transition
from dqn_driver.agents.classic.fqi import as_full_tree
from dqn_driver.agents.classic.lspi import lstd_q
from dqn_driver.agents.classic.reinforce import policy_gradient
from dqn_driver.agents.deep.ppo import clipped_objective, sequences
from dqn_driver.agents.optimiser import Optimiser
from dqn_driver.agents.replay import Batch
from dqn_driver.agents.rollouts import Rollouts, advantages
from dqn_driver.policy.beliefs import Gaussians, Particles, value_of_information
from dqn_driver.task.decision import Stage
from dqn_driver.training.trainer import Trainer

RNG = np.random.default_rng(0)
# Three rows of two actions. Their means are 2 and 3, and the first wins in one row of three.
ROWS = np.array([[[0, 2], [1, 3], [5, 4]]], "f")
PREFERS_FIRST = np.array([[[1, 0]] * 3], "f")
ONLY_FIRST = np.array([[True, False]])


def deep(name, **options):
    return Trainer(configured(algorithm=name, **TINY, **options)).learner


def simple(name, **options):
    return Trainer(
        configured(gym_env="toy_envs:Echo-v0", algorithm=name, gamma=0.5, **options)
    ).learner


def move(cell, action, reward, onto, next_action=0, discount=0.5, slot=0):
    tiles, next_tiles = np.array([cell]), np.array([onto])
    return Transition(
        tiles, action, reward, discount, next_tiles, next_action, slot, slot + 1, True
    )


def batch(**columns):
    return Batch(**dict.fromkeys(Batch.__dataclass_fields__) | columns)


@pytest.mark.parametrize(
    ("name", "options", "rows", "plain", "double"),
    [
        ("dqn", {}, 1, [2], [0]),
        ("averaged_dqn", {}, 3, [3], [2]),
        ("weighted_dqn", {}, 3, [2 / 3 + 3 * 2 / 3], None),
        ("bootstrapped_dqn", {}, 3, [2, 3, 5], [0, 1, 5]),
        ("particle_dqn", {"posterior_update": "mean"}, 3, [2, 3, 4], [0, 1, 5]),
        ("particle_dqn", {"posterior_update": "optimistic", "q_max": 9}, 3, [0, 1, 5], [0, 1, 5]),
        # Of the nine pairs of particles, the first action wins three.
        ("particle_dqn", {"posterior_update": "weighted"}, 3, [4 / 3, 7 / 3, 13 / 3], [0, 1, 5]),
    ],
)
def test_what_the_next_state_is_worth(name, options, rows, plain, double):
    learner, target = deep(name, **options), ROWS[:, :rows]
    assert learner.next_values(target, target, None)[0] == approx(plain)
    assert learner.next_values(target, target, ONLY_FIRST)[0] == approx(double or [2])
    if double:
        assert learner.next_values(target, PREFERS_FIRST[:, :rows], None)[0] == approx(double)
    targets = learner.targets_for(np.array([1, 2]), np.array([0.5, 0]), np.array([[8], [9]]))
    assert targets.tolist() == [[5], [2]]


@pytest.mark.parametrize("update", ["mean", "optimistic", "weighted"])
def test_gaussian_targets(update):
    rows = np.array([[[0, 1], [math.log(4), math.log(3)]]], "f")
    first = 0.5 * math.erfc(1 / 5 / math.sqrt(2))  # their difference has a sigma of 5
    mean, sigma = {"mean": (1, 3), "optimistic": (0, 4), "weighted": (1 - first, 3 + first)}[update]
    learner = deep("gaussian_dqn", posterior_update=update, q_max=9, loss="squared", sigma_weight=2)
    targets = learner.targets_for(
        np.ones(1), np.full(1, 0.5), learner.next_values(rows, rows, None)
    )
    assert targets[0] == approx([1 + mean / 2, sigma / 2], abs=0.005)
    loss = learner.value_loss(torch.tensor([[1.0, 0.0]]), torch.tensor([[4.0, 3.0]]), None)
    assert loss == 3**2 / 2 + 2 * 2**2 / 2


def test_losses():
    taken, targets = torch.tensor([[3.0, 0.0]]), torch.tensor([[0.0, 0.5]])
    assert deep("dqn", optimism=0.5).value_loss(taken, targets, None) == (2.5 + 0.125) / 2
    assert (
        deep("dqn", optimism=0.5, loss="squared").value_loss(taken, targets, None)
        == (4.5 + 0.125) / 2
    )
    assert deep("particle_dqn").value_loss(taken, targets, None) == (0 + 2.0) / 2
    learner = deep("bootstrapped_dqn", heads=2)
    assert learner.masks.float().mean() == approx(2 / 3, abs=0.01)
    learner.masks[7] = torch.tensor([False, True])
    assert learner.value_loss(taken, targets, torch.tensor([7])) == 0.125 / 2
    assert (
        deep("dqn").label_loss(torch.tensor([[5.0, 5.0]]), torch.tensor([[0.0, 1.0]])) == 3 * 0.125
    )


def test_snapshots_are_a_ring_and_a_soft_target_follows():
    learner = deep("averaged_dqn", snapshots=2, target_update_interval=1)
    bias, seen = learner.online.policy.head.bias, []
    assert len(learner.targets) == 1
    for _ in range(3):
        learner.descend(sum(p.sum() for p in learner.online.parameters()))
        seen.append(bias[0].item())
    assert [model.policy.head.bias[0] for model in learner.targets] == seen[1:]
    learner = deep("ddpg", target_rate=0.25)
    before = learner.online.policy.head.bias[0].item()
    learner.descend(sum(p.sum() for p in learner.online.parameters()))
    after = learner.online.policy.head.bias[0].item()
    assert learner.targets[0].policy.head.bias[0] == approx(0.75 * before + 0.25 * after)


@pytest.mark.parametrize(
    ("kind", "step"),
    [
        ("adam", 1),
        ("rmsprop", 1 / math.sqrt(0.05)),
        ("centred_rmsprop", 1 / math.sqrt(0.05 - 0.05**2)),
        ("adadelta", 1e-3 / math.sqrt(0.05)),
    ],
)
def test_the_first_step_of_each_optimiser(kind, step):
    weight = torch.nn.Parameter(torch.zeros(1))
    Optimiser(
        torch.nn.ParameterList([weight]), configured(optimiser=kind, learning_rate=0.1)
    ).minimise(2 * weight.sum())
    assert weight.item() == approx(-0.1 * step, rel=1e-3)


def test_exploration_scores():
    belief = Particles(ROWS[0])
    assert (belief.upper(0.9).tolist(), belief.upper(0.5).tolist()) == ([5, 4], [1, 3])
    assert value_of_information(belief) == approx([2 / 3, 0])
    assert np.mean([belief.draw(RNG).argmax() for _ in range(2000)]) == approx(2 / 3, abs=0.04)
    normal = Gaussians(np.zeros(2), np.array([1.0, 2.0]))
    assert normal.upper(0.9) == approx([1.2816, 2.5631], abs=1e-3)
    assert value_of_information(normal) == approx([0.3989, 0.7979], rel=0.02)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 0.55), ({"epsilon_decay": "exponential"}, 0.19), ({"epsilon_per_episode": 0.2}, 0.8)],
)
def test_epsilon_half_way(options, expected):
    training = Trainer(
        configured(
            algorithm="fqi", prefill_steps=100, epsilon_steps=200, epsilon_end=0.1, **options
        )
    )
    training.remember(episode(training.config, 200, ending=1))
    assert training.epsilon == approx(expected)


def test_ddpg_values_the_target_actors_command():
    learner = deep("ddpg")
    (target,) = learner.targets
    target.policy.head.weight.zero_()
    target.policy.head.bias.fill_(math.atanh(0.5))
    target.critic.forward = lambda _, commands: 10 * commands.sum(dim=2)
    seen = {"next_frames": torch.zeros(2, 2, 6, 8, 1), "next_states": torch.zeros(2, 3)}
    given = batch(returns=torch.tensor([1.0, 2.0]), discounts=torch.tensor([0.5, 0.0]), **seen)
    assert learner.value_targets(given).tolist() == approx([1 + 0.5 * 10, 2])


def test_updates_come_in_bursts():
    training = Trainer(
        configured(**TINY, prefill_steps=10, update_interval=50, updates_per_step=0.1)
    )
    training.remember(episode(training.config, 49))
    assert not training.updates_owed
    training.remember(episode(training.config, 30, number=1))
    while training.updates_owed:
        training.update()
    assert training.updates == 4


def test_ppo_clips_and_gae_keeps_to_each_cars_episode():
    ratios, gains = torch.tensor([2, 2, 0.5, 0.5]).log(), torch.tensor([1.0, -1, 1, -1])
    assert clipped_objective(ratios, gains, 0.2).tolist() == approx([1.2, -2, 0.5, -0.8])
    nexts = np.array([2, 3, 4, -1, -1])
    assert advantages(np.array([1.0, 2, 4, 8, 16]), np.full(5, 0.5), nexts).tolist() == [
        7,
        6,
        12,
        8,
        16,
    ]
    assert sequences(nexts, 2).tolist() == [[0, 2], [1, 3], [4, -1]]


def test_a_rollout_holds_only_steps_of_the_expected_weights():
    training, rollouts = Trainer(configured(algorithm="reinforce")), Rollouts(8)

    def drive(version, stage=Stage.LEARNING):
        steps = episode(training.config, 9, ending=1)
        steps["weights_version"], steps["stage"] = version, stage
        training.remember(steps)
        return rollouts.take(training.replay, published=5)

    assert rollouts.take(training.replay, published=4) is None
    assert drive(3) is None
    assert drive(4, Stage.TESTING) is None
    assert drive(4).slots.tolist() == list(range(18, 26))
    assert drive(5) is None
    assert drive(6).slots.tolist() == list(range(36, 44))


def test_q_learning():
    learner = simple("q_learning", rate_exponent=1, action_mask=(1, 1, 0))
    learner.q[1] = 2, 4, 99
    learner.learn(move(0, 1, 1, 1), RNG)
    assert learner.q[0, 1] == 1 + 0.5 * 4
    learner.learn(move(0, 1, 7, 1, discount=0), RNG)
    assert learner.q[0, 1] == (3 + 7) / 2


def test_double_q_learning():
    learner = simple("double_q_learning")
    (a, _), (b, _) = learner.halves
    a[1], b[1] = (9, 2, 0), (4, 8, 0)
    learner.learn(move(0, 0, 1, 1), RNG)
    assert (a[0, 0], b[0, 0], learner.q[0, 0]) in [(1 + 4 / 2, 0, 1.5), (0, 1 + 2 / 2, 1)]


def test_weighted_q_learning():
    learner = simple("weighted_q_learning", rate_exponent=1, action_mask=(1, 1, 0))
    for action, reward in [(0, -4), (0, 4), (1, -2), (1, 4)]:  # 0 +- 4, and 1 +- 3
        learner.learn(move(1, action, reward, 2, discount=0), RNG)
    assert learner.next_value(1) == approx(0.5 * math.erfc(-1 / 5 / math.sqrt(2)), abs=0.005)


def test_rq_learning():
    learner = simple("rq_learning", rate_exponent=1, variance_tolerance=2)
    for reward, onward in [(3, 2), (6, 6), (0, 1)]:
        learner.q[1] = onward
        learner.learn(move(0, 0, reward, 1), RNG)
    # The first two next values have a variance of 8, so the third counts for 8 / (8 + 2).
    assert learner.q[0, 0] == approx(3 + 0.5 * (6 + 0.8 * (1 - 6)))


def test_true_online_sarsa_equals_the_lambda_return():
    learner = simple("sarsa_lambda", tilings=1, learning_rate=0.5, trace_decay=0.5)
    table = learner.arrays["linear"]
    table[1, 2] = 2
    learner.learn(move(0, 0, 1, 1, next_action=2), RNG)
    assert table[0, 0] == 0.5 * (1 + 0.5 * 2)
    learner.learn(move(1, 2, 8, 2, discount=0, slot=1), RNG)
    assert (table[0, 0], table[1, 2]) == (0.5 * (1 + 0.5 * (2 + 8) / 2), (2 + 8) / 2)


def test_lstd_solves_two_states():
    """The first leads to the second, which pays 3 and stays: 3 / (1 - 0.5) = 6."""
    given = batch(actions=np.zeros(2), returns=np.array([1, 3]), discounts=np.full(2, 0.5))
    onward = np.array([[[0.0], [1.0]]] * 2)
    assert lstd_q(np.eye(2), onward, given, 1, ridge=0).tolist() == [[4], [6]]


@pytest.mark.parametrize("name", ["fqi", "boosted_fqi"])
def test_three_iterations_of_fqi_give_three_steps_of_value(name):
    learner = simple(name, fit_iterations=3)
    cells = np.repeat(np.float32([-1, 1]), 10).reshape(-1, 1, 1, 1, 1)
    rewards = {"returns": np.repeat([1, 4], 10), "discounts": np.full(20, 0.5)}
    given = batch(frames=cells, next_frames=abs(cells), actions=np.zeros(20, int), **rewards)
    learner.iterate(given, RNG)
    assert learner.values(given)[[0, -1]] == approx([1 + 2 + 1, 4 + 2 + 1])


def test_a_stored_tree_predicts_as_the_fitted_one():
    from sklearn.tree import ExtraTreeRegressor

    learner, inputs = Trainer(configured(algorithm="fqi")).learner, RNG.uniform(-1, 1, (99, 3))
    tree = ExtraTreeRegressor(max_depth=7, random_state=0).fit(inputs, RNG.normal(size=99))
    for name, part in zip(learner.arrays, as_full_tree(tree.tree_, 7), strict=True):
        learner.arrays[name][0, 0] = part
    given = batch(frames=inputs.reshape(-1, 1, 1, 3, 1), actions=np.zeros(99, int))
    given.next_frames = given.frames
    assert learner.values(given) == approx(tree.predict(inputs))


def test_reinforce_gradient():
    weights = np.array([[math.atanh(0.5)], [0.0]])
    gradient = policy_gradient(np.eye(2), weights, np.ones((2, 1)), np.array([2.0, -1.0]), 0.5)
    assert gradient[:, 0] == approx([2 * 0.5 / 0.25 * 0.75, -1 / 0.25])
