"""The examples of docs/extending.md, and what becomes of parts that are wrong."""

import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import DRIVER, episodes, summary
from samples import TINY, circle_route, constant_policy

import dqn_driver
from dqn_driver import Config, UserError
from dqn_driver.policy.file import Policy
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.training.checkpoint import load_checkpoint
from dqn_driver.training.config import vehicle_of

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text()
EXAMPLES = {
    name: (code, commands)
    for code, name, commands in re.findall(
        r"```python\n(# (\S+)\n.*?)```\n\n```\n(.*?)```", PAGE, re.S
    )
}


def write_example(folder, name):
    (folder / name).write_text(EXAMPLES[name][0])


def test_every_example_is_found():
    assert len(EXAMPLES) == PAGE.count("```python") == 5


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_as_written(processes, tmp_path, name):
    write_example(tmp_path, name)
    for program, *words in map(shlex.split, EXAMPLES[name][1].splitlines()):
        processes.start(
            *{"python": [sys.executable], "dqn-driver": DRIVER}[program], *words
        ).succeeds()
    (run,) = (tmp_path / "runs").iterdir()
    assert (summary(run)["steps"], summary(run)["updates"] > 0) == (300, True)


@pytest.mark.parametrize("algorithm", ["dqn", "ppo", "ddpg"])
def test_a_model_learns_and_then_drives_without_its_code(tmp_path, monkeypatch, algorithm):
    monkeypatch.chdir(tmp_path)
    write_example(tmp_path, "my_model.py")
    model = "my_model.py:Wide"
    quick = {"algorithm": algorithm, "max_steps": 300, "validation_interval": 0}
    dqn_driver.train(run_dir="a", model=model, **quick)
    with pytest.raises(UserError, match="add model:=my_model"):
        dqn_driver.train(run_dir="b", policy="a/policy.safetensors", **quick)
    (tmp_path / "my_model.py").write_text("raise SystemExit('imported')")
    weights = Policy.load(Path("a/policy.safetensors")).weights
    assert weights["convolutions.1.running_mean"].any(), "its running statistics are shipped"
    assert dqn_driver.evaluate("a/policy.safetensors", episodes=1)["mean_metres"] > 5


@pytest.mark.parametrize("name", ["vehicle", "gym_env", "reward"])
def test_code_that_a_policy_file_names_is_never_run(processes, tmp_path, name):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    policy = constant_policy(2)
    policy.task = {name: "trap:Trap"}
    policy.save(tmp_path / "policy")
    for words in (
        ["evaluate", "policy", "--episodes", 1],
        ["drive", "policy:=policy", "max_steps:=3"],
    ):
        run = processes.driver(*words)
        if name == "reward":
            run.succeeds()
        else:
            assert f"trained with {name}:=trap:Trap" in run.fails()
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("reward:=absent.py", "No such file"),
        ("reward:=parts.py", "defines no reward_function"),
        ("reward:=parts", "FILE.py or module:function"),
        ("reward:=broken.py", "SyntaxError"),
        ("algorithm:=parts:Plain", "must be a subclass of"),
        ("vehicle:=parts:Plan", "did you mean 'Plain'"),
        ("vehicle:=absent:Car", "No module named 'absent'"),
        ("model:=parts:Narrow", "parts:Narrow, line 5 raised RuntimeError"),
    ],
)
def test_a_part_that_will_not_do_is_refused_in_one_line(processes, tmp_path, argument, message):
    (tmp_path / "broken.py").write_text("def reward_function(params)\n")
    (tmp_path / "parts.py").write_text(
        "import torch\nclass Plain: pass\nclass Narrow(torch.nn.Module):\n"
        "    def __init__(self, shape): super().__init__()\n"
        "    def forward(self, x): return x.view(7, 7)\n"
    )
    output = processes.driver("train", argument).fails()
    assert message in output
    assert output.count("\n") == 1


def write_reward(folder, fault):
    (folder / "r.py").write_text(
        f"calls = []\ndef reward_function(params):\n    calls.append(1)\n"
        f"    return 0.25 if len(calls) < 120 else {fault}\n"
    )
    return folder / "r.py"


@pytest.mark.parametrize(("fault", "shown"), [("float('nan')", "nan"), ("None", "None")])
def test_a_reward_must_be_a_finite_number(tmp_path, fault, shown):
    with pytest.raises(UserError, match=f"returned {shown}"):
        dqn_driver.train(run_dir=tmp_path / "run", reward=write_reward(tmp_path, fault), **TINY)


def test_a_reward_that_goes_wrong_leaves_one_line_and_a_checkpoint(processes, tmp_path):
    write_reward(tmp_path, "1 / 0")
    run = processes.driver("train", "reward:=r.py", "run_dir:=run")
    assert "line 4 raised ZeroDivisionError" in run.fails().splitlines()[-1]
    header, arrays = load_checkpoint(tmp_path / "run/checkpoint/state.safetensors")
    assert header["steps"] >= 100
    assert (arrays["replay/reward"] == 0.25 * (arrays["replay/step"] > 0)).all()
    assert all(
        float(row["return"]) == 0.25 * int(row["length"]) for row in episodes(tmp_path / "run")
    )


@pytest.fixture
def params_on_a_circle(tmp_path):
    """What a reward is told, for a car that goes round a 2 m circle by these angles."""
    np.save(tmp_path / "route.npy", circle_route())
    (tmp_path / "spy.py").write_text(
        f"import json\ndef reward_function(params):\n"
        f"    print(json.dumps(params), file=open({str(tmp_path / 'seen')!r}, 'a'))\n    return 1\n"
    )
    settings = {"map": tmp_path / "route.npy", "reward": tmp_path / "spy.py"}
    reward = vehicle_of(Config(car="deepracer", **settings)).reward()

    def drive(angles, radius, ending=Ending.NONE):
        quarter = np.sign(angles[1] - angles[0]) * np.pi / 2
        for step, angle in enumerate(angles):
            x, y = radius * np.cos(angle), radius * np.sin(angle)
            reward.earned(Outcome(0, step, 0, ending, abs(radius - 2), 1, x, y, angle + quarter), 0)
        return [json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()]

    return drive


@pytest.mark.parametrize("way", [1, -1])
def test_deepracers_parameters_either_way_round(params_on_a_circle, way):
    (seen,) = params_on_a_circle([0.05, 0.05 + way * np.pi / 2], radius=1.75)
    assert (seen["is_reversed"], seen["is_left_of_center"]) == (way < 0, way > 0)
    assert (seen["all_wheels_on_track"], seen["steps"], seen["speed"]) == (False, 1, 1)
    assert seen["progress"] == pytest.approx(25, abs=0.1)
    assert seen["steering_angle"] == pytest.approx(np.degrees(0.52))
    assert (seen["track_width"], seen["track_length"]) == pytest.approx((0.8, 4 * np.pi), rel=0.01)
    behind, ahead = (complex(*seen["waypoints"][index]) for index in seen["closest_waypoints"])
    assert np.degrees(np.angle(ahead - behind)) == pytest.approx(seen["heading"], abs=3)
    assert abs((behind + ahead) / 2 - complex(seen["x"], seen["y"])) < 0.3


def test_a_lap_ends_at_100_per_cent_and_the_next_begins(params_on_a_circle):
    seen = params_on_a_circle(np.arange(10) * 0.9, radius=2.3)
    assert [params["steps"] for params in seen] == [1, 2, 3, 4, 5, 6, 7, 1, 2]
    assert seen[6]["progress"] == 100
    assert all(params["all_wheels_on_track"] for params in seen)


def test_the_policy_learns_what_its_reward_asks(tmp_path):
    """Nothing but the function favours the second action, and the guide would not."""
    (tmp_path / "r.py").write_text(
        "def reward_function(p):\n    return float(9 < p['steering_angle'] < 11)"
    )
    quick = TINY | {"max_steps": 800, "validation_interval": 0, "gamma": 0, "crash_penalty": 0}
    dqn_driver.train(run_dir=tmp_path / "run", reward=tmp_path / "r.py", **quick)
    policy = dqn_driver.load_policy(tmp_path / "run/policy.safetensors")
    assert policy.act(np.zeros((144, 256, 3), np.uint8)).steering == -0.5
