import json
from pathlib import Path

import pytest
from processes import summary

from dqn_driver.policy.file import SHIPPED_POLICY


@pytest.mark.parametrize("name", ["toy_envs:Spot-v0", "toy_envs:Echo-v0"])
def test_an_environment_is_learnt_through_the_graph(processes, monkeypatch, name):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=":")
    quick = [
        "gamma:=0.5",
        "n_steps:=1",
        "prefill_steps:=200",
        "validation_interval:=500",
        "max_steps:=3000",
    ]
    assert (
        "Reached the skill"
        in processes.driver(
            "train", "vehicle:=gymnasium", f"gym_env:={name}", "run_dir:=run", *quick
        ).succeeds()
    )
    policy = "run/policy.safetensors"
    assert (
        json.loads(processes.driver("evaluate", policy, "--gym-env", name, "--json").succeeds())[
            "mean_return"
        ]
        > 9.5
    )
    processes.driver("drive", f"policy:={policy}", f"gym_env:={name}", "max_steps:=30").succeeds()
    assert (
        "for Gymnasium" in processes.driver("drive", f"policy:={policy}", "vehicle:=twist").fails()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "vehicle:=gymnasium"], "name the environment"),
        (["train", "gym_env:=CartPol-v1"], "CartPole"),
        (["train", "gym_env:=absent:X-v0"], "absent"),
        (["evaluate", SHIPPED_POLICY, "--gym-env", "CartPole-v1"], "does not fit"),
    ],
)
def test_what_does_not_fit_is_refused(processes, words, message):
    assert message in processes.driver(*words).fails()


ONLY_ONE = """
import socket, gymnasium
from gymnasium.envs.classic_control import PendulumEnv

class OnlyOne(PendulumEnv):
    def __init__(self):
        super().__init__()
        self.port = socket.socket(socket.AF_UNIX)
        self.port.bind("\\0" + __file__[-90:])

    def close(self):
        self.port.close()

gymnasium.register("OnlyOne-v0", OnlyOne, max_episode_steps=20)
"""


def test_one_simulator_serves_validation_too_and_no_threshold_is_no_failure(processes, tmp_path):
    (tmp_path / "only.py").write_text(ONLY_ONE)
    words = ("gym_env:=only:OnlyOne-v0", "max_steps:=200", "validation_interval:=100")
    output = processes.driver("train", "run_dir:=run", *words).succeeds()
    assert "no reward threshold" in output
    assert "without the skill" not in output
    result = summary(tmp_path / "run")
    assert (result["skill_reached"], result["steps"]) == (None, 200)
    assert [(v["steps"], v["episodes"]) for v in result["validations"]] == [(100, 10), (200, 10)]
    assert result["validation_steps"] >= 2 * 10 * 21
