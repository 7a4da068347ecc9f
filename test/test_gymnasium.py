import json
from pathlib import Path

import pytest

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
