import re
from pathlib import Path

import pytest

from dqn_driver.core.errors import UserError
from dqn_driver.core.settings import values_in
from dqn_driver.ros.launching.plans import GRAPHS
from dqn_driver.task.gate import SafetySettings
from dqn_driver.training.config import INTERNAL, Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.reference import help_text, markdown
from dqn_driver.training.request import Request

ROOT = Path(__file__).parents[1]
HEAD = "/**:\n  ros__parameters:\n"


def read(tmp_path, text, **arguments):
    (tmp_path / "c.yaml").write_bytes(text.encode())
    return Request("train", {"config": str(tmp_path / "c.yaml"), **arguments}).values()


def test_values_take_their_settings_type_and_arguments_win(tmp_path):
    text = f"\ufeff{HEAD}    gamma: 1\n    learning_rate: 5e-4\n    run_dir: 007\n    seed: 1\n"
    text += "    steering_values: [-1, 0.5]\n    mirror: False\n"
    values = read(tmp_path, text.replace("\n", "\r\n"), seed="2", max_steps="1e4")
    assert values == {
        "gamma": 1.0, "learning_rate": 0.0005, "run_dir": "007", "seed": 2,
        "steering_values": (-1.0, 0.5), "mirror": "false", "max_steps": 10_000,
    }  # fmt: skip
    assert isinstance(values["gamma"], float)


def test_a_resolved_config_reads_back_the_same(tmp_path):
    config = Config(run_dir='a: "b" #ü', learning_rate=1e-5)
    (tmp_path / "c.yaml").write_text(config.text())
    assert Request("train", {"config": tmp_path / "c.yaml"}).config() == config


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
    request = Request("train", {"config": preset})
    # CarRacing needs a package that the tests do without.
    assert request["gym_env"] or request.config() != Config()


def test_the_parameter_reference_is_current():
    assert (ROOT / "docs/parameters.md").read_text() == markdown(), "run `make docs`"


def on_a_car(tmp_path, text, **arguments):
    (tmp_path / "c.yaml").write_text(text)
    return Request("drive", {"config": tmp_path / "c.yaml", **arguments}).config()


@pytest.mark.parametrize(
    "text",
    [
        Config().text(),
        Config(max_speed=20).text(),
        (ROOT / "test/fixtures/v1/run/config.yaml").read_text(),
    ],
    ids=["plain", "capped", "version 1"],
)
def test_a_simulators_saved_config_does_not_loosen_a_real_vehicle(tmp_path, text):
    edited = text.replace('vehicle: "sim"', 'vehicle: "twist"')
    for config in on_a_car(tmp_path, text, vehicle="twist"), on_a_car(tmp_path, edited):
        assert values_in(SafetySettings, config) == vars(SafetySettings())


def test_another_vehicle_keeps_only_a_files_stricter_limits(tmp_path):
    text = (
        HEAD + "    vehicle: ackermann\n    armed: true\n    watch_only: true\n    max_speed: 0.3"
    )
    config = on_a_car(tmp_path, text, vehicle="twist")
    assert (config.armed, config.watch_only, config.max_speed) == (False, True, 0.3)
    assert on_a_car(tmp_path, text).armed


def sections(**parameters):
    return "".join(f"{node}:\n  ros__parameters: {{{text}}}\n" for node, text in parameters.items())


@pytest.mark.parametrize(
    ("file", "namespace", "cap"),
    [
        ({"vesc_driver": "max_speed: 20, port: a"}, "", 1),
        ({"/sim/dqn_safety": "max_speed: 20"}, "", 1),
        ({"/sim/dqn_safety": "max_speed: 20"}, "sim", 20),
        ({"dqn_safety": "max_speed: 2"}, "car", 1),
        ({"/*": "max_speed: 2"}, "a/b", 1),
        ({"/*/*/dqn_safety": "max_speed: 2"}, "a/b", 2),
        ({"/**": "max_speed: 2, robot: {name: a}, qos_overrides: {/tf: {depth: 1}}"}, "", 2),
        ({"dqn_safety": "max_speed: 0.5", "/**": "max_speed: 2"}, "", 0.5),
        ({"/**": "max_speed: 2", "/**/dqn_safety": "max_speed: 0.5"}, "car", 0.5),
    ],
)
def test_sections_reach_the_nodes_that_they_name(tmp_path, file, namespace, cap):
    config = on_a_car(tmp_path, sections(**file), vehicle="twist", namespace=namespace)
    assert config.max_speed == cap


def test_namespaces_nest_and_no_other_node_of_ours_sets_the_cap(tmp_path):
    nested = "car:\n  dqn_safety:\n    ros__parameters: {max_speed: 2}"
    assert on_a_car(tmp_path, nested, vehicle="twist", namespace="car").max_speed == 2
    with pytest.raises(UserError, match="max_speed is for dqn_safety"):
        on_a_car(tmp_path, sections(dqn_camera="max_speed: 20"), vehicle="twist")
    with pytest.raises(UserError, match="unknown parameter 'port'"):
        on_a_car(tmp_path, sections(dqn_safety="port: a"), vehicle="twist")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gamma": 7}, "gamma must be 0 to 1"),
        ({"vehicle": "boat"}, "vehicle must be one of"),
        ({"crop_top": 100}, "must not exceed camera_height"),
        ({"algorithm": "ppo", "n_steps": 50}, "n_steps would do nothing with algorithm:=ppo"),
        ({"trees": 100}, "trees would do nothing with model:=cnn"),
        ({"algorithm": "fqi", "crop_top": 9}, "nothing with observation:=lane"),
        ({"world": "a.sdf"}, "world would do nothing with vehicle:=sim"),
        ({"gym_env": "CartPole-v1", "wheelbase": 1}, "nothing with vehicle:=gymnasium"),
        ({"guide_weight": 0, "smoothness": 2}, "nothing without guide_weight"),
        ({"mode": "drive", "gamma": 0.9}, "gamma would do nothing in `drive`"),
        ({"mode": "drive", "vehicle": "twist", "map": "circuit"}, "nothing with vehicle:=twist"),
        ({"mode": "drive", "vehicle": "twist", "watchdog": 0.1}, "at least 1.5 periods"),
        ({"mode": "evaluate", "watchdog": 1}, "nothing in `evaluate`"),
        ({"mode": "evaluate", "record": True}, "nothing in `evaluate`"),
        ({"mode": "replay", "odom_topic": "/a"}, "nothing in `replay`"),
        ({"mode": "roads", "max_speed": 1}, "nothing in `roads`"),
        ({"mode": "doctor", "seed": 1}, "nothing in `doctor`"),
        ({"mode": "stand-in", "armed": True}, "nothing in `stand-in`"),
    ],
)
def test_a_config_is_valid_from_the_start_and_all_of_it_acts(settings, message):
    with pytest.raises(UserError, match=message):
        Config(**settings)


def test_a_config_has_its_parts_defaults_under_what_is_given():
    assert Config(algorithm="double_dqn").double_targets
    assert (Config(guide_weight=0).task_weight, Config(guide_weight=0, n_steps=2).n_steps) == (1, 2)
    small = Config(car="deepracer", wheelbase=0.2)
    assert (small.wheelbase, small.target_speed, small.camera_width) == (0.2, 1, 160)
    assert small.off_road_distance == pytest.approx(3.5 * small.scale)


def test_only_what_is_known_to_be_symmetric_is_mirrored():
    assert Config().mirror == Config(teacher="scripted").mirror == "true"
    doubtful = [
        {"bag": "b", "imitate": True},
        {"teacher": "human"},
        {"sim_camera_left": 0.4},
        {"crop_columns": 200},
    ]
    assert {Config(**settings).mirror for settings in doubtful} == {"false"}


def test_only_a_stored_file_may_hold_what_would_do_nothing(tmp_path):
    (tmp_path / "c.yaml").write_text(Config(algorithm="ppo").but(n_steps=50).text())
    assert Request("train", {"config": tmp_path / "c.yaml"}).config().algorithm == "ppo"
    (tmp_path / "c.yaml").write_text(HEAD + "    algorithm: ppo\n    n_steps: 50\n")
    with pytest.raises(UserError, match="n_steps would do nothing"):
        Request("train", {"config": tmp_path / "c.yaml"}).config()


@pytest.mark.parametrize("name", sorted(INTERNAL | {"approximator"}))
def test_internal_settings_are_out_of_sight(name):
    assert f"| `{name}` |" not in markdown()
    assert f"  {name}:=" not in help_text("train", everything=True)
    with pytest.raises(UserError, match=name):
        Request("train", {name: "1"}).config()


@pytest.mark.parametrize("command", [*GRAPHS, "evaluate"])
def test_help_is_short_unless_asked(processes, command):
    short, whole = (processes.driver(command, flag).succeeds() for flag in ("--help", "--help-all"))
    listed = [set(re.findall(r"^  (\w+):= ", text, re.M)) for text in (short, whole)]
    assert 10 <= len(listed[0]) <= 22
    assert listed[0] < listed[1]
    assert f"dqn-driver {command} " in short.partition("Examples:")[2]


def test_one_version_everywhere(processes):
    version = processes.driver("--version").succeeds().split()[1]
    assert f"<version>{version}<" in (ROOT / "package.xml").read_text()
    assert f'version="{version}"' in (ROOT / "setup.py").read_text()


def test_reading_a_stored_config_imports_nothing_that_it_names(tmp_path):
    (tmp_path / "c.yaml").write_text(Config().but(vehicle="absent:Car").text())
    assert read_config(tmp_path / "c.yaml").values["vehicle"] == "absent:Car"
