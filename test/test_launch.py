"""Upstream's `ros2 launch`, on the installed package."""

import json
import time
from importlib.util import find_spec

import pytest
from processes import is_alive, summary, wait_until
from std_srvs.srv import Trigger
from vehicle import Vehicle

from dqn_driver.policy.file import SHIPPED_POLICY

pytestmark = pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros is not installed")

TRAIN = (
    "ros2",
    "launch",
    "dqn_driver",
    "train.launch.py",
    "run_dir:=run",
    "validation_interval:=0",
)


def test_training_ends_by_itself(processes, tmp_path):
    processes.start(*TRAIN, "max_steps:=300").succeeds()
    assert json.loads((tmp_path / "run/summary.json").read_text())["steps"] == 300


def test_a_misspelt_argument_is_refused(processes):
    assert "did you mean 'gamma'" in processes.start(*TRAIN, "gama:=1").fails()


def test_a_dead_node_fails_the_launch(processes, tmp_path):
    run = processes.start(*TRAIN)
    wait_until((tmp_path / "run/episodes.csv").exists)
    run.node("sim").kill()
    assert "the sim node stopped" in run.fails()


def test_no_node_outlives_sigterm(processes, tmp_path):
    run = processes.start(*TRAIN)
    wait_until((tmp_path / "run/episodes.csv").exists)
    nodes = run.children()
    run.terminate()
    wait_until(lambda: not any(map(is_alive, nodes)), 30)
    assert (tmp_path / "run/checkpoint/state.safetensors").exists()


def test_drive_runs_alone(processes):
    assert (
        "time_limit"
        in processes.start(
            "ros2", "launch", "dqn_driver", "drive.launch.py", "max_steps:=310"
        ).succeeds()
    )


def test_drive_can_be_included_under_a_namespace_and_restarts_its_safety_node(
    processes, probe, tmp_path
):
    (tmp_path / "car.launch.xml").write_text(f"""<launch>
      <arg name="unrelated" default="1"/>
      <group>
        <push_ros_namespace namespace="car"/>
        <include file="$(find-pkg-share dqn_driver)/launch/drive.launch.py">
          <arg name="vehicle" value="twist"/>
          <arg name="policy" value="{SHIPPED_POLICY}"/>
          <arg name="config" value="car.yaml"/>
        </include>
      </group>
    </launch>""")
    (tmp_path / "car.yaml").write_text("/car/dqn_safety:\n  ros__parameters:\n    armed: true\n")
    vehicle = Vehicle(probe, "/car")
    run = processes.start("ros2", "launch", "./car.launch.xml", "unrelated:=2")
    wait_until(lambda: vehicle.moving)
    run.node("safety").kill()
    vehicle.seconds_to_stop(time.monotonic())
    wait_until(lambda: "Stopped: disarmed" in run.output.partition("Restarting")[2])
    time.sleep(1)
    assert probe.call(Trigger, "/car/dqn/arm").success
    wait_until(lambda: vehicle.moving)
    run.terminate()
    wait_until(lambda: not vehicle.moving, 5)


def test_a_recorded_drive_replays(processes):
    launch = ("ros2", "launch", "dqn_driver")
    processes.start(
        *launch, "drive.launch.py", "record:=true", "run_dir:=run", "max_steps:=50"
    ).succeeds()
    assert (
        "0 of 50 actions differ"
        in processes.start(*launch, "replay.launch.py", "bag:=run/bag").succeeds()
    )


def test_an_actor_feeds_a_trainer_that_is_killed_and_resumes(processes, tmp_path):
    launch, run = ("ros2", "launch", "dqn_driver"), tmp_path / "run"
    quick = ["validation_interval:=0", "max_steps:=1500", "checkpoint_seconds:=0.5"]
    trainer = processes.start(*launch, "trainer.launch.py", "run_dir:=run", *quick)
    actor = processes.start(*launch, "actor.launch.py", "actors:=2")
    wait_until((run / "summary.json").exists)
    trainer.node("trainer").kill()
    assert "from step" in trainer.succeeds()
    actor.succeeds(30)
    assert (summary(run)["steps"], len(summary(run)["steps_sent"])) == (1500, 2)
