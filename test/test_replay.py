import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import TINY, episode

from dqn_driver.agents.replay import TYPICAL, Replay
from dqn_driver.task.referee import Ending
from dqn_driver.task.rewards import Rewards
from dqn_driver.training.config import Config, vehicle_of

CONFIG = Config(**TINY, normalise_rewards=False)


def replay_of(capacity, depth=2):
    return Replay(CONFIG.but(replay_capacity=capacity, stack_depth=depth))


@pytest.mark.parametrize(
    ("ending", "discounts"),
    [(Ending.TIME_LIMIT, [0.25, 0.25, 0.5]), (Ending.COLLISION, [0.25, 0, 0])],
)
def test_two_step_returns_by_hand(ending, discounts):
    replay = replay_of(10)
    replay.add(episode(CONFIG, 4, ending), Rewards([99, 1, 2, 4], [10, 20, 40, 99], 0))
    batch = replay.batch(np.arange(3), n_steps=2, gamma=0.5)
    assert batch.returns.tolist() == [11 + 22 / 2, 22 + 44 / 2, 44]
    assert batch.discounts.tolist() == discounts


EVENTS = st.tuples(st.sampled_from("ab"), st.sampled_from([*["go"] * 6, "gap", "crash", "limit"]))


@given(
    st.lists(EVENTS, min_size=1, max_size=80),
    st.integers(8, 40),
    st.integers(1, 4),
    st.integers(1, 4),
)
def test_replay_agrees_with_a_naive_model(events, capacity, depth, n_steps):
    replay, chains, open_chain = replay_of(capacity, depth), [], {}
    place = {"a": (0, 0), "b": (0, 0)}
    endings = [{"crash": Ending.COLLISION, "limit": Ending.TIME_LIMIT}.get(e, 0) for _, e in events]
    for serial, (source, event) in enumerate(events):
        number, index = place[source]
        index += event == "gap"
        step = episode(CONFIG, 1, endings[serial], number)
        step["step"], step["frame"], step["action"] = index, serial, serial
        replay.add(step, Rewards(serial, 0, 0), source)
        chain = open_chain.pop(source, None)
        if chain is None or event == "gap" or chain[-1] <= serial - capacity:
            chains.append(chain := [])
        chain.append(serial)
        place[source] = (number + 1, 0) if endings[serial] else (number, index + 1)
        if not endings[serial]:
            open_chain[source] = chain

    def stack(chain, i):
        return [chain[max(0, j)] for j in range(i - depth + 1, i + 1)]

    expected = {}
    for chain in chains:
        for i in range(len(chain) - 1):
            if stack(chain, i)[0] >= len(events) - capacity:
                later = chain[i + 1 : i + 1 + n_steps]
                total = sum(reward * 0.5**k for k, reward in enumerate(later))
                discount = 0 if endings[later[-1]] == Ending.COLLISION else 0.5 ** len(later)
                expected[chain[i]] = (
                    stack(chain, i),
                    total,
                    discount,
                    stack(chain, i + len(later)),
                )
    assert expected or not replay.can_sample
    assert sorted(replay["action"][replay.completed_since(0)]) == sorted(expected)
    if replay.can_sample:
        batch = replay.batch(replay.draw(1000, np.random.default_rng(0)), n_steps, 0.5)
        columns = (
            batch.frames[..., 0, 0, 0],
            batch.returns,
            batch.discounts,
            batch.next_frames[..., 0, 0, 0],
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        assert dict(zip(batch.actions.tolist(), rows, strict=True)) == expected


def test_surprising_steps_are_drawn_more_often():
    replay = replay_of(100)
    replay.add(episode(CONFIG, 100), Rewards(0, 0, 0))
    replay["priority"][:] = 0
    replay["priority"][:10] = 1
    rng = np.random.default_rng(0)
    assert (replay.draw_by_priority(500, 1, rng) < 10).mean() > 0.4
    assert (replay.draw_by_priority(500, 0, rng) < 10).mean() < 0.2


@pytest.mark.parametrize(("scale", "offset", "crash"), [(1000, 0, -1000), (0.01, -5, 0)])
def test_with_no_guide_a_rewards_scale_offset_and_crash_cost_do_not_matter(scale, offset, crash):
    config, returns = Config(guide_weight=0, replay_capacity=200), []
    for a, b, last in [(1, 0, 0), (scale, offset, crash)]:
        steps, replay = episode(config, 60, Ending.COLLISION), Replay(config)
        steps["reward"] = [*(a * np.cos(np.arange(59)) ** 2 + b), last]
        replay.add(steps, vehicle_of(config).reward().shaped(steps))
        returns.append(replay.batch(np.arange(59), 5, 0.9).returns)
    np.testing.assert_allclose(*returns, atol=1e-3)
    assert returns[0][-1] == pytest.approx(-config.crash_penalty - TYPICAL / (1 - config.gamma))


def test_an_environments_ending_is_a_crash_unless_it_pays_far_more_than_a_step():
    config, worth = Config(gym_env="toy_envs:Spot-v0", replay_capacity=200), []
    for last in (-100, 0, 1, 100):
        steps, replay = episode(config, 60, Ending.TERMINATED), Replay(config)
        steps["reward"] = [*np.linspace(0, 1, 59), last]
        replay.add(steps, vehicle_of(config).reward().shaped(steps))
        worth += replay.arrival_rewards(np.array([59])).tolist()
    assert worth[0] == worth[1] == worth[2] < -10
    assert worth[3] > 10
