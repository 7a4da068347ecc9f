"""What the learner finds out from its own steps: the car, the camera and the task's symmetry."""

import numpy as np
import pytest
import toy_envs  # noqa: F401
from samples import TINY, configured, episode, score_of, trained

from dqn_driver.agents.image_shift import measure_shift, shifted
from dqn_driver.agents.symmetry import mirror_cost
from dqn_driver.task.driving_line import tight_corners
from dqn_driver.task.maps import load_map
from dqn_driver.task.referee import Ending
from dqn_driver.training.config import Config
from dqn_driver.training.request import Request, training_config
from dqn_driver.training.trainer import Trainer

# Random driving, with no learning.
WANDERING = {"prefill_steps": 10_000, "epsilon_start": 1.0, "max_steps": 800}
LANE = """
import math
def reward_function(p):
    left = p["distance_from_center"] * (1 if p["is_left_of_center"] else -1)
    return 100 * math.exp(-abs(left + {right})) - 300
"""


def test_shifting_moves_each_row_by_its_own_share():
    frames = np.zeros((2000, 1, 20, 40, 1), np.uint8)
    frames[..., 10, :] = 200
    moved = shifted(frames, (0.1, -0.2))[:, 0, :, :, 0].argmax(axis=2)
    assert {*moved[:, 0]} == {14}
    assert {*moved[:, -1]} == {2}


def test_steering_right_is_seen_to_move_the_picture_left():
    """Full lock turns the sedan by 6 degrees a step, of the 90 that its camera spans."""
    top, bottom = measure_shift(trained(configured(**WANDERING)).replay)
    assert -0.1 < top < -0.03
    assert -0.2 < bottom < -0.05


def test_actions_that_do_not_steer_are_not_taken_to():
    assert not measure_shift(trained(configured(gym_env="Spot-v0", **WANDERING)).replay).any()


@pytest.mark.parametrize(("right", "is_symmetric"), [(0, True), (1.5, False)])
def test_a_reward_for_keeping_right_is_not_mirrored(tmp_path, right, is_symmetric):
    (tmp_path / "lane.py").write_text(LANE.format(right=right))
    trainer = trained(configured(reward=str(tmp_path / "lane.py"), **WANDERING))
    assert (mirror_cost(trainer.replay) < 1) == trainer.learner.mirroring.decide() == is_symmetric


@pytest.mark.parametrize(
    ("env", "rows"), [("dqn_driver:dqn_driver/Neighborhood-v0", range(68, 85)), ("Spot-v0", [0])]
)
def test_a_forward_camera_is_cropped_to_below_its_horizon(env, rows):
    config = training_config(Request("python", {"gym_env": env, "replay_capacity": 1000}))
    assert config.crop_top in rows
    assert config.crop_top + config.crop_rows > 0.9 * config.camera_height


def test_a_crop_that_was_given_stands():
    given = {"gym_env": "dqn_driver:dqn_driver/Neighborhood-v0", "crop_rows": 100}
    assert training_config(Request("python", given | {"replay_capacity": 1000})).crop_top == 0


@pytest.mark.parametrize(("gain", "delay"), [(0.5, 0.05), (1, 0.3), (2, 0.1)])
def test_odometry_shows_the_cars_gain_and_delay(gain, delay, capsys):
    config = configured(sim_steering_gain=gain, sim_delay=delay, **WANDERING)
    response = trained(config).reward.response
    assert response.gain == pytest.approx(gain, rel=0.2)
    assert response.delay * config.period == pytest.approx(
        delay + config.sim_steering_lag, abs=0.07
    )
    said = capsys.readouterr().err
    assert ("as hard as described" in said) == (gain != 1)
    assert ("Corners beyond this car" in said) == (gain == 0.5)


def test_a_right_angle_is_beyond_a_radius_of_twelve_metres():
    town, circuit = load_map(Config()), load_map(Config(map="circuit"))
    assert not tight_corners(town, 11.9, 3.5)
    assert tight_corners(town, 12.0, 3.5)
    assert not tight_corners(circuit, 12.0, 3.5)
    assert tight_corners(circuit, 150.0, 3.5)


def test_the_guide_fades():
    trainer, shares = Trainer(config := configured(**TINY | {"replay_capacity": 5000})), []
    for number in range(5):
        trainer.remember(episode(config, 1000, number=number))
        shares.append(trainer.learner.guide_share)
    assert shares[0] == 1 > shares[1] > shares[2] > shares[3] == shares[4] == pytest.approx(0.05)


def test_lambda_returns_by_hand():
    plain = {"guide_weight": 0, "normalise_rewards": False, "crash_penalty": 0, "batch_size": 500}
    trainer = Trainer(config := configured(**TINY, **plain, gamma=0.5, return_decay=0.5))
    steps = episode(config, 4, Ending.COLLISION)
    steps["reward"] = [99, 1, 2, 4]
    trainer.remember(steps)
    _, worth = trainer.learner.appraise(
        trainer.replay.frames(np.arange(1)), trainer.replay["state"][:1]
    )
    second = 2 + 0.25 * (worth.item() + 4)
    slots, targets, _ = trainer.learner.cache.draw(np.random.default_rng(0), is_due=True)
    expected = np.array([1 + 0.25 * (worth.item() + second), second, 4])
    np.testing.assert_allclose(targets[:, 0], expected[slots], atol=0.02)


def test_the_reward_alone_teaches_a_circuit():
    config = configured(guide_weight=0, map="circuit", max_steps=2500)
    assert score_of(trained(config).policy(), config, 5)["mean_reward"] > 0.6
