import numpy as np
import pytest
import safetensors.numpy
from samples import random_policy


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("gama:=0.9", "did you mean 'gamma'"),
        ("gamma:=2", "gamma must be 0 to 1"),
        ("gamma=0.9", "expected name:=value"),
        ("config:=absent.yaml", "cannot read config"),
        ("config:=taken/notes", "config taken/notes"),
        ("run_dir:=taken", "already exists"),
        ("run_dir:=taken/notes/run", "cannot write to run directory"),
        ("resume:=true", "no run to resume"),
        ("replay_capacity:=9000000000", "GB is free"),
        ("frame_height:=4", "too small for these convolutions"),
        ("map:=neighbourhood", "did you mean 'neighborhood'"),
        ("command_topic:=/cmd_vel", "namespace"),
    ],
)
def test_train_refuses_in_one_line_and_writes_nothing(processes, tmp_path, argument, message):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/notes").write_text("mine")
    output = processes.driver("train", argument).fails()
    assert message in output
    assert output.count("\n") == 1
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes", "process0.log", "taken"]
    assert (tmp_path / "taken/notes").read_text() == "mine"


def spoiled(name, value):
    policy = random_policy()
    policy.weights[name] = value
    return policy.encode()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: random_policy().encode()[:-10], "truncated"),
        (lambda: b"", "truncated"),
        (lambda: safetensors.numpy.save({"w": np.zeros(2)}), "not a dqn_driver policy"),
        (lambda: random_policy().encode().replace(b'version\\": 2', b'version\\": 9'), "format 9"),
        (lambda: spoiled("head.bias", np.zeros(2, "f")), "do not fit"),
        (lambda: spoiled("head.bias", np.full(6, np.nan, "f")), "not finite"),
    ],
)
def test_a_bad_policy_file_is_refused_in_one_line(processes, tmp_path, make, message):
    (tmp_path / "policy").write_bytes(make())
    output = processes.driver("evaluate", "policy").fails()
    assert message in output
    assert output.count("\n") == 1
