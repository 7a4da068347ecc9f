"""Recording, replaying and learning from bags, in real processes."""

import json
import resource
import time

import numpy as np
import pytest
import torch
from geometry_msgs.msg import Twist, Vector3
from processes import wait_until
from rosbags.highlevel import AnyReader
from samples import constant_policy
from scripted_bag import write_bag
from vehicle import Vehicle

from dqn_driver.agents.deep.dqn import SOFTNESS, conservative_penalty
from dqn_driver.policy.file import SHIPPED_POLICY
from dqn_driver.ros.bags.bag import Bag
from dqn_driver.training.checkpoint import load_checkpoint

REAL = (
    "drive",
    "vehicle:=twist",
    f"policy:={SHIPPED_POLICY}",
    "armed:=true",
    "record:=true",
    "watchdog:=2",  # a busy machine must not disarm it
    "run_dir:=run",
)


def replay(processes, tmp_path, name, *more):
    processes.driver("replay", "bag:=run/bag", f"run_dir:={name}", *more).succeeds()
    result = json.loads((tmp_path / name / "replay.json").read_text())
    return result["frames"], result["actions_compared"], result["actions_differing"]


def test_a_recorded_drive_replays_to_the_same_actions(processes, tmp_path):
    processes.driver("drive", "record:=true", "run_dir:=run", "max_steps:=350").succeeds()
    with AnyReader([tmp_path / "run/bag"]) as reader:
        messages = {
            c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()
        }
    assert messages["/image"].data.size == 256 * 144 * 3
    assert messages["/odom"].twist.twist.linear.x > 5
    assert messages["/dqn/policy"].data.tobytes() == SHIPPED_POLICY.read_bytes()
    assert replay(processes, tmp_path, "same") == (350, 350, 0)
    constant_policy(0).save(tmp_path / "left")
    frames, _, differing = replay(
        processes, tmp_path, "other", "policy:=left", "video:=v.mp4", "max_steps:=50"
    )
    assert frames == 50
    assert (tmp_path / "other/differences.csv").read_text().count("\n") == differing + 1 > 40
    assert (tmp_path / "v.mp4").stat().st_size > 10_000


@pytest.mark.real_time
def test_a_killed_recorder_loses_under_a_second_and_replay_commands_nothing(
    processes, probe, tmp_path
):
    vehicle, run = Vehicle(probe, rate=30), processes.driver(*REAL)
    wait_until(lambda: vehicle.moving)
    time.sleep(3)
    run.node("recorder").kill()
    killed = time.time_ns()
    wait_until(lambda: "Going on" in run.output)
    assert vehicle.moving
    run.terminate()
    run.wait()
    assert killed - max(r.time for r in Bag(tmp_path / "run/bag").records(["/image"])) < 10**9
    heard = len(vehicle.commands)
    as_driven = "config:=run/config.yaml"  # which names the vehicle, and arms it
    frames, compared, differing = replay(processes, tmp_path, "out", as_driven, "rate:=4")
    assert (frames > 25, compared > 20, differing) == (True, True, 0)
    assert 2 < json.loads((tmp_path / "out/replay.json").read_text())["times_real_time"] < 5
    assert len(vehicle.commands) == heard


@pytest.mark.real_time
def test_a_full_disk_stops_the_recording_and_not_the_car(processes, probe, tmp_path):
    vehicle, run = Vehicle(probe), processes.driver(*REAL)
    wait_until(lambda: vehicle.moving)
    run.node("recorder").rlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))
    wait_until(lambda: "Recording has stopped" in run.output)
    time.sleep(1)
    assert vehicle.moving
    assert run.poll() is None
    assert len(list(Bag(tmp_path / "run/bag").records(["/image"]))) > 20


def test_recorded_transitions_come_back_whole_alone_or_before_going_live(processes, tmp_path):
    quick = ("train", "validation_interval:=0")
    processes.driver(*quick, "run_dir:=a", "record:=true", "max_steps:=200").succeeds()
    processes.driver(*quick, "run_dir:=b", "bag:=a/bag", "offline_updates:=20").succeeds()
    processes.driver(
        *quick, "run_dir:=c", "bag:=a/bag,a/bag", "vehicle:=sim", "max_steps:=50"
    ).succeeds()
    a, b, c = (load_checkpoint(tmp_path / name / "checkpoint/state.safetensors") for name in "abc")
    for column in ("frame", "action", "reward", "successor"):
        np.testing.assert_equal(b[1][f"replay/{column}"][:199], a[1][f"replay/{column}"][:199])
    assert (b[0]["steps"], c[0]["steps"]) == (0, 50)
    assert c[0]["recorded_steps"] == 2 * b[0]["recorded_steps"] >= 400
    assert "another map" in processes.driver(*quick, "bag:=a/bag", "map:=neighborhood:5").fails()


@pytest.mark.parametrize("odometry", [True, False])
def test_someone_elses_drive_teaches_the_car(processes, tmp_path, odometry):
    write_bag(tmp_path / "bag", 1500, jpeg=True, odometry=odometry)
    output = processes.driver(
        "train", "bag:=bag", "run_dir:=run", "offline_updates:=800"
    ).succeeds()
    assert ("Imitating" in output) != odometry
    score = processes.driver("evaluate", "run/policy.safetensors", "--episodes", 10, "--json")
    # Any steering that ignores the camera, except dead straight, earns under 0.15.
    figures = json.loads(score.succeeds().splitlines()[-1])
    assert figures["mean_reward"] > (0.3 if odometry else 0.2)
    assert figures["steering_change"] > 0.01


def test_the_conservative_term_by_hand():
    q = torch.tensor([[0.0, SOFTNESS * np.log(3)]])
    assert conservative_penalty(q, torch.tensor([0])).item() == pytest.approx(SOFTNESS * np.log(4))


@pytest.mark.real_time
def test_a_watched_drive_is_compared_with_whoever_drove(processes, probe, tmp_path):
    constant_policy(3).save(tmp_path / "right")
    vehicle, human = Vehicle(probe), probe.node.create_publisher(Twist, "/command", 1)
    left = Twist(linear=Vector3(x=9.0), angular=Vector3(z=1.2))
    probe.node.create_timer(0.05, lambda: human.publish(left))
    words = ("policy:=right", "watch_only:=true", "record:=true", "run_dir:=run", "max_steps:=30")
    processes.driver("drive", "vehicle:=twist", *words).succeeds()
    assert all(command == left for _, command in vehicle.commands)
    for name, more in {"plain": (), "named": ("command_topic:=/command",)}.items():
        _, compared, differing = replay(processes, tmp_path, name, *more)
        assert compared == differing > 20
