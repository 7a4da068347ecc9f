"""The other learners, teachers and stopping rules, through real nodes."""

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from processes import episodes, summary, wait_until
from samples import TINY, configured, random_policy
from sensor_msgs.msg import Joy

from dqn_driver.agents.onnx_export import to_onnx
from dqn_driver.core.errors import UserError
from dqn_driver.policy.file import SHIPPED_POLICY, Policy
from dqn_driver.ros.launching.plans import plan
from dqn_driver.task.decision import Stage
from dqn_driver.training.checkpoint import load_checkpoint

TRAIN = ("train", "run_dir:=run", "validation_interval:=0")


def replay_of(run):
    arrays = load_checkpoint(run / "checkpoint/state.safetensors")[1]
    return {name.removeprefix("replay/"): array for name, array in arrays.items()}


def test_ppo_drives_two_cars_and_clears_its_memory_between_episodes(processes, tmp_path):
    processes.driver(*TRAIN, "algorithm:=ppo", "actors:=2", "max_steps:=600").succeeds()
    result, replay = summary(tmp_path / "run"), replay_of(tmp_path / "run")
    assert (len(result["steps_sent"]), result["transitions_lost"]) == (2, 0)
    assert (replay["state"][:, 2:].any(axis=1) == (replay["step"] > 0)).all()
    assert episodes(tmp_path / "run")[-1]["loss"]


def test_ddpg_steers_continuously_resumes_and_drives(processes, tmp_path):
    processes.driver(*TRAIN, "algorithm:=ddpg", "max_steps:=150").succeeds()
    processes.driver(*TRAIN, "resume:=true", "max_steps:=200").succeeds()
    assert len(set(replay_of(tmp_path / "run")["steering"])) > 190
    processes.driver("drive", "policy:=run/policy.safetensors", "max_steps:=20").succeeds()


def test_an_ensemble_shows_its_doubt_and_is_slowed_by_it(processes, tmp_path):
    unsure = ["algorithm:=particle_dqn", "uncertainty_limit:=0.01", "max_steps:=100"]
    processes.driver(*TRAIN, *unsure).succeeds()
    assert 2 < replay_of(tmp_path / "run")["speed"].max() < 4
    assert "the range believed" in (tmp_path / "run/report.html").read_text()


def test_a_lane_learner_stops_on_cleared_episodes_and_then_teaches(processes, tmp_path):
    rule = ["stop_cleared:=4", "validation_episodes:=5"]
    processes.driver("train", "run_dir:=lane", "algorithm:=sarsa_lambda", *rule).succeeds()
    assert summary(tmp_path / "lane")["best_validation"]["completion"] >= 0.8
    teaching = ["teacher:=lane/policy.safetensors", "stop_return:=20", "stop_window:=2"]
    processes.driver(*TRAIN, *teaching, "episode_seconds:=5").succeeds()
    assert summary(tmp_path / "run")["stopped_by"] == "stop_return"
    assert {row["stage"] for row in episodes(tmp_path / "run")} == {"supervised"}


@pytest.mark.parametrize("teacher", ["scripted", "neighborhood"], ids=["scripted", "camera"])
def test_a_teacher_drives_first_and_then_hands_over(processes, tmp_path, teacher):
    lesson = [f"teacher:={teacher}", "teacher_episodes:=1", "episode_seconds:=15", "epsilon_end:=0"]
    processes.driver(*TRAIN, *lesson, "max_steps:=250").succeeds()
    assert episodes(tmp_path / "run")[0]["ending"] == "time_limit"
    stages = replay_of(tmp_path / "run")["stage"].tolist()
    assert stages == [Stage.SUPERVISED] * 200 + [Stage.LEARNING] * 50
    assert summary(tmp_path / "run")["taught_steps"] == 200


def test_a_human_steers_and_the_car_brakes_when_they_let_go(processes, probe):
    commands = probe.listen(Joy, "/dqn_sim/lesson/command")
    processes.driver(*TRAIN, "teacher:=human", "namespace:=lesson")
    wheel, left = probe.node.create_publisher(Twist, "/cmd_vel", 1), Twist()
    left.linear.x, left.angular.z = 1.0, 1.0
    holding = probe.node.create_timer(0.05, lambda: wheel.publish(left))
    wait_until(lambda: commands and commands[-1][1].axes[0] == -1)
    holding.cancel()
    wait_until(lambda: list(commands[-1][1].axes) == [0, 0, 1], 3)


@pytest.mark.parametrize("name", ["bootstrapped_dqn", "gaussian_dqn", "ppo", "ddpg"])
def test_each_kind_of_head_is_the_same_in_torch_onnx_and_numpy(name):
    policy, rng = (
        random_policy(config := configured(algorithm=name, **TINY)),
        np.random.default_rng(0),
    )
    frames = rng.integers(0, 256, (2, 6, 8, 1), np.uint8)
    state = rng.uniform(-1, 1, 2 + config.speed_input + 2 * config.memory_units).astype("f")
    exported = Policy.from_onnx(to_onnx(policy), "the export").network()
    np.testing.assert_allclose(exported(frames, state), policy.network()(frames, state), atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("exploration:=ucb", "ucb is for bootstrapped_dqn"),
        ("algorithm:=weighted_dqn double_targets:=true", "double_targets to be false"),
        ("algorithm:=ppo teacher:=scripted", "no teacher"),
        (f"algorithm:=ppo policy:={SHIPPED_POLICY}", "as in the policy file"),
        ("algorithm:=ddpg gym_env:=CartPole-v1", "need a box"),
        ("algorithm:=ddpg max_steering_step:=0.5", "no mask"),
        ("algorithm:=fqi observation:=camera", "needs a vector"),
        ("algorithm:=q_learning cells:=[3,3]", "cells needs"),
        ("algorithm:=lspi cells:=20", "lower cells"),
        ("action_mask:=[1,0]", "each of 5 actions"),
        ("uncertainty_limit:=0.1", "needs an ensemble"),
        ("stop_cleared:=101", "cannot exceed"),
        ("teacher:=absent.safetensors", "cannot read policy"),
        ("vehicle:=airsim actors:=2", "resets all of its cars"),
        ("network:=true", "`trainer` and `actor`"),
    ],
)
def test_what_makes_no_sense_is_refused_before_anything_starts(tmp_path, arguments, message):
    given = dict(word.split(":=") for word in arguments.split())
    with pytest.raises(UserError, match=message):
        plan("train", given | {"run_dir": str(tmp_path / "run")})
    assert not any(tmp_path.iterdir())
