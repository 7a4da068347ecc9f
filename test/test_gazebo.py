"""Gazebo behind the whole graph."""

import json
import re

import numpy as np
import pytest
from processes import episodes, gazebos_in, summary, wait_until
from samples import circle_route

from dqn_driver.policy.file import Policy

GAZEBO = ("vehicle:=gazebo", "car:=deepracer", "map:=lap.npy", "run_dir:=run")


@pytest.fixture(autouse=True)
def lap(tmp_path):
    np.save(tmp_path / "lap.npy", circle_route(1.5, 0.38, 0.38))


def the_error(output):
    (line,) = re.findall("^error: .*", output, re.M)
    return line


def test_it_learns_records_and_then_drives_the_same_world(gazebo_folder, processes, tmp_path):
    short = ("episode_seconds:=8", "validation_episodes:=2", "validation_interval:=600")
    processes.driver("train", *GAZEBO, *short, "max_steps:=600", "record:=true").succeeds()
    result = summary(tmp_path / "run")
    assert (result["steps"], result["transitions_lost"]) == (600, 0)
    assert Policy.load(tmp_path / "run/policy.safetensors").task["vehicle"] == "gazebo"
    scores = processes.driver("evaluate", "run/policy.safetensors", "--episodes", 4, "--json")
    # A car that drives straight leaves this lap after 1.2 m.
    assert json.loads(scores.succeeds().splitlines()[-1])["mean_metres"] > 3

    drive = processes.driver("drive", "policy:=run/policy.safetensors", "max_steps:=100")
    wait_until(lambda: gazebos_in(gazebo_folder))
    assert "Episode 0" in drive.succeeds()
    replay = ("bag:=run/bag", "policy:=run/policy.safetensors", "max_steps:=50")
    assert "Replayed 50 frames" in processes.driver("replay", *replay).succeeds()


def test_each_actor_has_a_gazebo_of_its_own(gazebo_folder, processes, tmp_path):
    run = processes.driver("train", *GAZEBO, "actors:=2", "validation_interval:=0")
    wait_until(lambda: len({int(e["episode"]) // 10**6 for e in episodes(tmp_path / "run")}) == 2)
    places = {
        (p.environ()["GZ_IP"], p.environ()["GZ_PARTITION"]) for p in gazebos_in(gazebo_folder)
    }
    assert [address for address, _ in places] == ["127.0.0.1"] * 2
    run.terminate()
    run.fails()


def test_a_gazebo_that_dies_leaves_a_checkpoint(gazebo_folder, processes, tmp_path):
    run = processes.driver("train", *GAZEBO, "validation_interval:=0")
    wait_until(lambda: episodes(tmp_path / "run"))
    max(gazebos_in(gazebo_folder), key=lambda process: process.memory_info().rss).kill()
    assert "Gazebo stopped in mid-run" in the_error(run.fails())
    assert summary(tmp_path / "run")["steps"] > 0
    assert (tmp_path / "run/checkpoint/state.safetensors").exists()


def test_a_world_with_no_road_on_the_map_ends_the_run(gazebo_folder, processes, tmp_path):
    (tmp_path / "bare.sdf").write_text('<sdf version="1.9"><world name="bare"/></sdf>')
    run = processes.driver("train", *GAZEBO, "world:=bare.sdf")
    assert "does not fit the map" in the_error(run.fails())


def test_no_gazebo_is_said_before_anything_starts(processes, tmp_path, monkeypatch):
    monkeypatch.setenv("DQN_DRIVER_GAZEBO", str(tmp_path))
    assert "make gazebo" in the_error(processes.driver("train", *GAZEBO).fails())
    assert not (tmp_path / "run").exists()
