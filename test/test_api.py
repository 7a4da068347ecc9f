import json
import shutil
import sys

import numpy as np
import pytest
from processes import summary
from samples import TINY

import dqn_driver
from dqn_driver.policy.file import SHIPPED_POLICY

QUICK = TINY | {"validation_interval": 0}


def test_a_run_resumes_in_the_same_process_and_scores_as_the_command_does(processes, tmp_path):
    run = tmp_path / "run"
    assert dqn_driver.train(run_dir=run, max_steps=150, **QUICK) == summary(run)
    again = dqn_driver.train(run_dir=run, resume=True, max_steps=200)
    assert (again["steps"], again["transitions_lost"]) == (200, 0)
    printed = processes.driver("evaluate", "run/policy.safetensors", "--episodes", 2, "--json")
    assert dqn_driver.evaluate(run / "policy.safetensors", 2) == json.loads(printed.succeeds())


def test_it_is_the_graphs_own_loop(processes, tmp_path):
    """Gymnasium's actions cross the graph exactly, so the two runs agree bit for bit."""
    same = {"gym_env": "CartPole-v1", "max_steps": 700, "validation_interval": 0, "seed": 4}
    dqn_driver.train(run_dir=tmp_path / "here", **same)
    processes.driver("train", "run_dir:=graph", *(f"{n}:={v}" for n, v in same.items())).succeeds()
    assert (tmp_path / "here/episodes.csv").read_text() == (
        tmp_path / "graph/episodes.csv"
    ).read_text()


def test_a_teacher_teaches_here_too(tmp_path):
    taught = dqn_driver.train(run_dir=tmp_path, teacher="scripted", max_steps=100, **QUICK)
    assert taught["taught_steps"] == 100


def test_a_loaded_policy_drives_with_neither_torch_nor_ros(processes):
    code = f"""
import sys, dqn_driver, gymnasium
policy = dqn_driver.load_policy({str(SHIPPED_POLICY)!r})
env = gymnasium.make("dqn_driver/Neighborhood-v0")
(image, _), crashed, finished = env.reset(seed=0), False, False
while not (crashed or finished):
    image, _, crashed, finished, _ = env.step(policy.act(image).action)
print(finished, "torch" in sys.modules, "rclpy" in sys.modules)
"""
    assert processes.start(sys.executable, "-c", code).succeeds() == "True False False\n"


def test_reset_forgets_and_a_wrong_image_is_refused():
    policy, rng = dqn_driver.load_policy(SHIPPED_POLICY), np.random.default_rng(0)
    image, other = rng.integers(0, 256, (2, 144, 256, 3), np.uint8)
    first = policy.act(image).q
    policy.act(other)
    assert not np.allclose(policy.act(image).q, first)
    policy.reset()
    np.testing.assert_equal(policy.act(image).q, first)
    with pytest.raises(dqn_driver.UserError, match="uint8"):
        policy.act(image / 255)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"actors": 2}, "use `dqn-driver train`"),
        ({"vehicle": "airsim"}, "needs ROS"),
        ({"teacher": "human"}, "needs ROS"),
        ({"gama": 0.5}, "did you mean 'gamma'"),
    ],
)
def test_what_it_cannot_do_is_refused(tmp_path, settings, message):
    with pytest.raises(dqn_driver.UserError, match=message):
        dqn_driver.train(run_dir=tmp_path / "run", **settings)
    assert not any(tmp_path.iterdir())


def test_short_episodes_do_not_show_the_skill():
    scores = dqn_driver.evaluate(SHIPPED_POLICY, episode_seconds=1)
    assert (scores["completion"], scores["skill"]) == (1, False)
    assert scores["easier_rules"] == ["episode_seconds"]


@pytest.mark.parametrize("change", [{"map": "circuit"}, {"sim_light": "dusk"}, {"sim_delay": 0.3}])
def test_a_resume_on_another_task_earns_its_result_afresh(tmp_path, capsys, change):
    easy = {"episode_seconds": 1, "validation_episodes": 3, "validation_interval": 50}
    assert dqn_driver.train(run_dir=tmp_path, **TINY | easy)["steps"] == 50
    assert dqn_driver.train(run_dir=tmp_path, resume=True)["steps"] == 50
    assert "Nothing more was trained" in capsys.readouterr().err
    before = (tmp_path / "policy.safetensors").read_bytes()
    assert dqn_driver.train(run_dir=tmp_path, resume=True, **change)["steps"] == 100
    assert (tmp_path / "policy.earlier1.safetensors").read_bytes() == before


def test_a_resume_without_its_checkpoint_loses_nothing(tmp_path):
    dqn_driver.train(run_dir=tmp_path, max_steps=100, **QUICK)
    log = (tmp_path / "episodes.csv").read_text()
    shutil.rmtree(tmp_path / "checkpoint")
    with pytest.raises(dqn_driver.UserError, match="is missing"):
        dqn_driver.train(run_dir=tmp_path, resume=True)
    # As a run that was killed before its first checkpoint leaves it.
    (tmp_path / "checkpoint").mkdir()
    (tmp_path / "summary.json").unlink()
    dqn_driver.train(run_dir=tmp_path, resume=True, max_steps=25)
    assert (tmp_path / "episodes.earlier1.csv").read_text() == log
