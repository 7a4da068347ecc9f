"""The whole graph, in real processes."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import episodes, is_alive, summary, wait_until
from samples import configured, trained
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dqn_driver.policy.file import Policy
from dqn_driver.ros.launching.session import Session
from dqn_driver.training.checkpoint import load_checkpoint

ENDLESS = ("train", "run_dir:=run", "validation_interval:=0")


def test_the_graph_learns(processes, tmp_path):
    processes.driver(
        "train",
        "run_dir:=run",
        "max_steps:=1500",
        "validation_interval:=1500",
        "validation_episodes:=3",
    ).succeeds()
    result = summary(tmp_path / "run")
    assert (result["steps"], result["transitions_lost"]) == (1500, 0)
    assert 0 < result["train_seconds"] < result["wall_seconds"]
    evaluate = ("evaluate", "run/policy.safetensors", "--episodes", 10, "--json")
    figures = json.loads(processes.driver(*evaluate).succeeds())
    # Driving straight completes no episode, and earns under 0.4.
    assert figures["completion"] >= 0.4
    assert figures["mean_reward"] >= 0.55
    at_a_crawl = json.loads(processes.driver(*evaluate, "max_speed:=3").succeeds())
    assert 75 < at_a_crawl["mean_metres"] < 90
    assert at_a_crawl["completion"] >= 0.7


def test_a_run_stops_by_itself_on_the_skill(processes, tmp_path):
    easy = ["episode_seconds:=1", "validation_episodes:=5", "validation_interval:=200"]
    assert "Reached the skill" in processes.driver("train", *easy).succeeds()
    (run,) = (tmp_path / "runs").iterdir()
    assert (summary(run)["skill_reached"], summary(run)["steps"]) == (True, 200)


def test_runs_side_by_side_with_one_seed_are_identical(processes, tmp_path):
    runs = [
        processes.driver(*ENDLESS, f"run_dir:={name}", "seed:=7", "max_steps:=250") for name in "ab"
    ]
    for run in runs:
        run.succeeds()
    a, b = (Policy.load(tmp_path / name / "policy.safetensors").weights for name in "ab")
    np.testing.assert_equal(a, b)
    other = trained(configured(seed=8, max_steps=250)).policy().weights
    assert not np.array_equal(a["head.bias"], other["head.bias"])
    assert episodes(tmp_path / "a") == episodes(tmp_path / "b") != []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_resumes(processes, tmp_path, how):
    folder, run = tmp_path / "run", processes.driver(*ENDLESS, "episode_seconds:=4")
    wait_until(lambda: len(episodes(folder)) >= 3)
    nodes = run.children()
    (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
    run.fails()
    wait_until(lambda: not any(map(is_alive, nodes)), 20)
    before, steps = episodes(folder), summary(folder)["steps"]
    _, stored = load_checkpoint(folder / "checkpoint/state.safetensors")

    processes.driver(
        "train", "run_dir:=run", "resume:=true", f"max_steps:={steps + 100}"
    ).succeeds()
    after = episodes(folder)
    assert after[: len(before)] == before
    assert len({row["episode"] for row in after}) == len(after) > len(before)
    _, restored = load_checkpoint(folder / "checkpoint/state.safetensors")
    assert len(restored["replay/frame"]) == steps + 100
    np.testing.assert_equal(restored["replay/frame"][:steps], stored["replay/frame"])
    curve = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("episode/return")
    assert [point.step for point in curve] == [int(row["steps"]) for row in after]


def segments_of(process):
    paths = [mapping.path for mapping in process.memory_maps()]
    return [Path(path) for path in paths if re.fullmatch(r"/dev/shm/fastrtps_\w{16}", path)]


def test_a_dead_node_is_named_and_ends_the_run(processes, tmp_path):
    run = processes.driver(*ENDLESS)
    wait_until(lambda: episodes(tmp_path / "run"))
    assert "in use by another run" in processes.driver(*ENDLESS, "resume:=true").fails()
    nodes = run.children()
    camera = run.node("camera")
    shared = segments_of(camera)
    camera.kill()
    assert "the camera node stopped: it was killed by SIGKILL" in run.fails()
    assert not any(map(is_alive, nodes))
    assert summary(tmp_path / "run")["steps"] > 0
    assert "cannot change" in processes.driver(*ENDLESS, "resume:=true", "colour:=grey").fails()
    assert shared
    assert not any(path.exists() for path in shared)


def test_a_node_killed_while_dds_starts_leaves_no_segment(processes):
    def start_dds():
        source = "import rclpy, time; rclpy.init(); n = rclpy.create_node('n'); print('up')"
        process = processes.start(sys.executable, "-uc", f"{source}; time.sleep(60)")
        # Fast DDS first makes a trial segment, which it soon removes by itself.
        wait_until(lambda: "up" in process.output.splitlines())
        return process, segments_of(process)

    session = Session.begin()
    session.leave_note("1.shm", "")
    killed, abandoned = start_dds()
    killed.kill()
    killed.wait()
    stranger, others = start_dds()
    session.clean_up()
    assert abandoned
    assert not any(path.exists() for path in abandoned)
    assert any(path.exists() for path in others)
    stranger.send_signal(signal.SIGINT)  # rclpy would swallow the fixture's SIGTERM
