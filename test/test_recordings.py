"""Learning from, and scoring on, the logs of other programs."""

import json

import numpy as np
import pytest
from logs import write_airsim, write_old_tub, write_ros1, write_tub, write_udacity
from processes import summary
from samples import constant_policy

import dqn_driver
from dqn_driver.agents.examples import HELD_OUT
from dqn_driver.core.errors import UserError
from dqn_driver.policy.file import Policy
from dqn_driver.ros.bags.scoring import score_on_bags
from dqn_driver.ros.bags.steps import recorded_steps
from dqn_driver.ros.launching.plans import plan
from dqn_driver.task.steering_errors import SteeringErrors
from dqn_driver.training.recordings.held_out import SIDE_VIEW

WRITERS = [write_tub, write_old_tub, write_udacity, write_airsim, write_ros1]
SKY, BONNET = 12, 8


def picture(place, speed=1.0):
    """A line on the ground, which is green where the driver hurries; and a still sky and bonnet."""
    image = np.full((64, 96, 3), 90, np.uint8)
    column = round(46 + 36 * place)
    image[SKY:-BONNET, column : column + 5] = (0, 255, 0) if speed > 1 else 255
    return image


def drive(count=20, speeds=(1.0,)):
    bends = (0.8 * np.sin(np.arange(count) / 7 + count)).round(3)
    rows = zip(bends, np.random.default_rng(count).choice(speeds, count), strict=True)
    return [(picture(steering, speed), float(steering), float(speed)) for steering, speed in rows]


@pytest.fixture
def read(tmp_path, capsys):
    """The configuration, the steps and all that was said."""

    def read_log(path, **arguments):
        given = {"bag": str(path), "run_dir": str(tmp_path / "run"), **arguments}
        config = plan("train", given).config
        steps = np.concatenate([steps for _, steps in recorded_steps(config)])
        return config, steps, capsys.readouterr().err

    return read_log


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_what_was_driven_and_can_be_scored(read, tmp_path, write):
    frames = drive(20, (1.0, 2.0))
    frames[7] = (frames[7][0], 0.0, -1.0)
    config, steps, said = read(log := write(tmp_path / "log", frames))
    steps, (_, steering, speeds) = steps[:19], zip(*frames[:7], *frames[8:], strict=True)
    assert steps["steering"] == pytest.approx(steering, abs=1e-4)
    assert steps["speed"] == pytest.approx(speeds)
    assert "used 19 of 20 frames" in said
    assert "1 standing or reversing" in said
    assert (config.target_speed, config.sprint_speed) == (1, 2)
    assert (config.crop_top, config.crop_rows) == pytest.approx((SKY, 64 - SKY - BONNET), abs=1)

    constant_policy(3).save(tmp_path / "right")
    score = score_on_bags(tmp_path / "right", {"bag": str(log)})
    steering = np.array(steering)
    assert score["steering_rmse"] == pytest.approx(np.mean((steering - 0.5) ** 2) ** 0.5, abs=1e-4)
    assert score["straight_rmse"] == pytest.approx(np.mean(steering**2) ** 0.5, abs=1e-4)
    assert score["repeat_rmse"] == pytest.approx((np.sum(np.diff(steering) ** 2) / 19) ** 0.5, 1e-3)


@pytest.mark.parametrize("write", [write_tub, write_old_tub])
def test_deleted_records_and_bad_images_are_counted(read, tmp_path, write):
    tub = write(tmp_path / "data/tub_1", drive(), deleted=[3, 4])
    next(tub.rglob("8_cam*")).unlink()
    next(tub.rglob("9_cam*")).write_bytes(b"\xff\xd8 cut short")
    write(tmp_path / "data/tub_2", drive(5))
    config, steps, said = read(tmp_path / "data")
    assert (len(steps), config.car) == (21, "donkey")
    assert "used 16 of 20 frames; left out 2 deleted" in said
    assert "1 whose image is missing, 1 that do not decode" in said


def test_a_tub_that_lost_power_and_has_no_clock_is_read_whole(read, tmp_path):
    tub = write_tub(tmp_path / "tub", drive(24))
    catalog = tub / "catalog_5.catalog"
    catalog.write_text(catalog.read_text().replace("1700000", "1600000")[:-30] + "\0" * 99)
    _, steps, said = read(tub)
    assert len(steps) == 23
    assert "1 in damaged rows" in said


def test_side_cameras_steer_back_and_never_show_a_held_out_stretch(read, tmp_path):
    _, steps, _ = read(write_udacity(tmp_path / "log", drive(170)))
    centre, held = steps[:170], steps["stage"][:170] == HELD_OUT
    assert np.ptp(np.flatnonzero(held)) + 1 == held.sum() == pytest.approx(50, abs=1)
    left, right = np.split(steps[170:], 2)
    assert set(steps["stage"][170:]) == {SIDE_VIEW}
    assert left["x"].tolist() == right["x"].tolist() == centre["x"][~held].tolist()
    assert (left["steering"] > centre["steering"][~held]).all()
    assert (right["steering"] < centre["steering"][~held]).all()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "Center,Left,Right,Steering,Throttle,Brake,Speed\n" + text,
        lambda text: "My first lap\n\n" + text.replace("\n", "\r\n\r\n").replace(",", ", "),
        lambda text: text.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg"),
        lambda text: text.replace("\\", "/").replace(",", "\t"),
    ],
)
def test_a_udacity_log_reads_the_same_however_it_was_saved(read, tmp_path, saved):
    log = write_udacity(tmp_path / "log", drive(5)) / "driving_log.csv"
    clean = read(log.parent)[1]
    log.write_text(saved(log.read_text("cp1252")), "utf-8-sig")
    assert read(log)[1].tobytes() == clean.tobytes()


def test_what_cannot_be_read_is_named(read, tmp_path):
    (tmp_path / "holiday").mkdir()
    with pytest.raises(UserError, match=r"These are read: .*Donkeycar.*Udacity.*AirSim"):
        read(tmp_path / "holiday")
    log = write_udacity(tmp_path / "log", drive(5)) / "driving_log.csv"
    log.write_bytes(log.read_bytes().replace(b".", b",").replace(b",jpg", b".jpg"))
    with pytest.raises(UserError, match="decimal commas"):
        read(log)
    with pytest.raises(UserError, match="in degrees"):
        read(write_tub(tmp_path / "wide", [(i, 25 * s, v) for i, s, v in drive()]))
    with pytest.raises(UserError, match="gamma would do nothing"):
        read(write_tub(tmp_path / "tub", drive()), gamma="0.9")


def test_an_airsim_log_with_its_map_gives_rewards(read, tmp_path):
    (tmp_path / "road.csv").write_text("x,y\n0,-0.75\n500,-0.75\n")
    frames = [(np.tile(image, (3, 3, 1)), *rest) for image, *rest in drive(20, (9.0,))]
    config, steps, _ = read(write_airsim(tmp_path / "log", frames), map=str(tmp_path / "road.csv"))
    assert (config.imitate, config.car, len(steps)) == (False, "airsim", 20)
    assert steps["distance"] == pytest.approx(0.25)


def test_it_copies_fine_steering_and_speed_and_can_then_drive_and_learn(processes, tmp_path):
    write_tub(tmp_path / "tub", drive(300, (1.0, 2.0)))
    write_udacity(tmp_path / "other", drive(40, (1.0, 2.0)))
    train = ("train", "bag:=tub", "run_dir:=run", "offline_updates:=450", "view_shift:=0")
    assert "held-out steering error 0.0" in processes.driver(*train).succeeds()
    policy = tmp_path / "run/policy.safetensors"
    output = processes.driver("evaluate", policy, "bag:=other", "--json").succeeds()
    score = json.loads(output.splitlines()[-1])
    # Five steering values would be 0.14 off, and one speed 0.5.
    assert (score["steering_rmse"] < 0.1, score["speed_rmse"] < 0.25) == (True, True)
    processes.driver("replay", "bag:=other", f"policy:={policy}", "run_dir:=replayed").succeeds()
    replayed = json.loads((tmp_path / "replayed/replay.json").read_text())
    assert replayed["steering_rmse"] == pytest.approx(score["steering_rmse"])
    assert (tmp_path / "run/report.html").read_text().count("<img") == 5
    assert "never driven" in Policy.load(policy).doubts()[0]
    live = {"map": "circuit", "max_steps": 150, "validation_interval": 0}
    assert dqn_driver.train(run_dir=tmp_path / "live", policy=policy, **live)["updates"] > 0


def test_it_stops_early_and_says_so_when_the_pictures_tell_nothing(processes, tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 255, (160, 24, 32, 3), np.uint8)
    # The driver holds each command, and so would be easy to follow without looking.
    steering = np.tile([0.5, -0.5, -0.5, 0.5], 4).repeat(10).tolist()
    write_tub(tmp_path / "tub", zip(noise, steering, [1.0] * 160, strict=True))
    output = processes.driver("train", "bag:=tub", "run_dir:=run", "command_history:=2").succeeds()
    result = summary(tmp_path / "run")
    errors = [validation["steering_rmse"] for validation in result["validations"]]
    assert result["best_validation"]["steering_rmse"] == min(errors) > 0.4
    assert result["updates"] < 3000
    assert "beats both" not in output


def test_a_policy_that_beats_neither_is_told_so():
    errors = SteeringErrors()
    for recorded in (0.1, 0.1, 0.2):
        errors.add(recorded, -0.5)
    assert errors.summary()["worst_error"] == pytest.approx(0.7)
    assert SteeringErrors.in_words(errors.summary()).endswith("it beats neither")
