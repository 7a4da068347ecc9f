from dataclasses import asdict
from pathlib import Path

import pytest

from dqn_driver.config import Config
from dqn_driver.config.loading import config_text, read_arguments
from dqn_driver.config.reference import markdown
from dqn_driver.errors import UserError
from dqn_driver.running.resolving import resolve

ROOT = Path(__file__).parents[1]
HEAD = "/**:\n  ros__parameters:\n"


def read(tmp_path, text, **arguments):
    (tmp_path / "c.yaml").write_bytes(text.encode())
    return read_arguments({"config": str(tmp_path / "c.yaml"), **arguments})


def test_values_take_their_settings_type_and_arguments_win(tmp_path):
    text = f"\ufeff{HEAD}    gamma: 1\n    learning_rate: 5e-4\n    run_dir: 007\n    seed: 1\n"
    text += "    steering_values: [-1, 0.5]\n    mirror: False\n"
    values = read(tmp_path, text.replace("\n", "\r\n"), seed="2", max_steps="1e4")
    assert values == {
        "gamma": 1.0, "learning_rate": 0.0005, "run_dir": "007", "seed": 2,
        "steering_values": (-1.0, 0.5), "mirror": False, "max_steps": 10_000,
    }  # fmt: skip
    assert isinstance(values["gamma"], float)


def test_a_resolved_config_reads_back_the_same(tmp_path):
    config = Config(run_dir='a: "b" #ü', learning_rate=1e-5)
    assert read(tmp_path, config_text(config)) == asdict(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "    gama: 0.9", "line 3: unknown parameter 'gama'; did you mean 'gamma'"),
        (HEAD + "    gamma: 1.5", "gamma must be 0 to 1"),
        (HEAD + "    gamma: .nan", "gamma must be a number"),
        (HEAD + "    gamma: 0,9", "gamma must be a number"),
        (HEAD + "    gamma: {a: 1}", "single value"),
        (HEAD + "    seed: 1.5", "whole number"),
        (HEAD + "    seed: 1\n    seed: 2", "set twice"),
        (HEAD + "    vehicle: airsm", "did you mean 'airsim'"),
        (HEAD + "    gamma: [", "line 3"),
        (HEAD + "\tgamma: 1", "line 3"),
        ("gamma: 0.9", "must be under"),
        ("", "expected"),
        ("\x00", "unacceptable character"),
        ("a: &a [1]\nb: *a", "aliases"),
        pytest.param("[" * 100_000, "nested deeper", id="deep"),
        pytest.param("#" * 300_000, "larger than", id="large"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as refusal:
        read(tmp_path, text)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("preset", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_shipped_presets_are_valid(preset):
    assert Config(**read_arguments({"config": str(preset)})) != Config()


def test_the_parameter_reference_is_current():
    assert (ROOT / "docs/parameters.md").read_text() == markdown(), "run `make docs`"


def test_a_simulators_saved_config_does_not_arm_a_real_vehicle(tmp_path):
    config = resolve(read(tmp_path, config_text(resolve({})), vehicle="twist"))
    assert (config.armed, config.max_speed) == (False, 1)
