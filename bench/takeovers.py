"""A scripted person teaches a stranger's car, in Gazebo, with no map and no odometry.

`live` runs in real time, through ROS topics alone. The other parts run in lock step.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import DRIVER, running, spread, train
from lesson import LAPS, TESTS, lesson

from dqn_driver.ros.launching.dds import THIS_HOST_ONLY
from dqn_driver.task.maps import load_map
from dqn_driver.training.config import Config

# The defaults were tuned on reinvent_base and reInvent2019_track.
TRACKS = ("Bowtie_track", "Virtual_May19_Train_track", "2022_summit_speedway")
FIRST_SECONDS, MOST_SECONDS = 10, 300
# After a first drive as long as that, hardly a takeover is needed, and all recipes look alike.
BRIEF_SECONDS, TRIAL_SECONDS = 2, 60
PRE_TRAINING = ("car:=deepracer", f"config:={TESTS.parent}/config/robust.yaml")


def place_of(track: str, seed: int) -> dict:
    files = {"map": f"routes/{track}.npy", "world": f"worlds/{track}.world"}
    place = {name: f"{arguments.bundle}/{file}" for name, file in files.items()}
    return place | {"vehicle": "gazebo", "car": "deepracer", "seed": seed}


def live(track: str, seed: int) -> dict:
    place, delays, memory = place_of(track, seed), [], np.zeros(2)
    goal = LAPS * load_map(Config(**place)).length
    world = [sys.executable, TESTS / "stranger.py", "--first-seconds", str(FIRST_SECONDS)]
    world += [f"{name}:={value}" for name, value in place.items()]
    options = {"env": os.environ | THIS_HOST_ONLY | {"ROS_DOMAIN_ID": str(1 + os.getpid() % 100)}}
    with tempfile.TemporaryDirectory() as folder:
        command = [*DRIVER, "train", "vehicle:=ackermann", "car:=deepracer", "armed:=true"]
        command += [f"run_dir:={folder}", f"seed:={seed}", f"unaided_seconds:={MOST_SECONDS}"]
        with running(world, command, stdout=subprocess.PIPE, **options) as (car, run):
            for count, tally in enumerate(map(json.loads, car.stdout)):
                delays += tally.pop("delays")
                if count % 20 == 19:
                    nodes = [p for p in [run, *run.children()] if "trainer_node" not in p.cmdline()]
                    sizes = (node.memory_full_info() for node in nodes)
                    own, resident = np.array([(size.uss, size.rss) for size in sizes]).T
                    # With the libraries that they share counted once, and then in each.
                    memory = np.maximum(memory, [own.sum() + max(resident - own), resident.sum()])
                if tally["unaided_metres"] > goal or count > MOST_SECONDS + 30:
                    break
    return tally | {
        "laps": LAPS * tally["unaided_metres"] / goal,
        **dict(zip(("median_ms", "worst_ms"), np.quantile(delays, [0.5, 1]), strict=True)),
        **dict(zip(("mb", "resident_mb"), memory / 1e6, strict=True)),
    }


def taught(track: str, seed: int, **learning: object) -> dict:
    place, learning = place_of(track, seed), {"seed": seed, **learning}
    return lesson(place, learning, BRIEF_SECONDS, TRIAL_SECONDS)[1]


def pre_trained(track: str, seed: int) -> dict:
    return taught(track, seed, policy=arguments.policy)


def unshifted(track: str, seed: int) -> dict:
    return taught(track, seed, view_shift=0)


def imitated(track: str, seed: int) -> dict:
    """Each policy then drives with learning off, and the person's takeovers are counted."""
    place, learning = place_of(track, seed), {"seed": seed}
    policy, tally = lesson(place, learning, BRIEF_SECONDS, TRIAL_SECONDS)
    policies = {"takeovers": policy}
    for name, seconds in {"hands_on": tally["taught_seconds"], "whole": TRIAL_SECONDS}.items():
        rate = {"updates_per_step": 3 * TRIAL_SECONDS / seconds}  # as many updates in all
        policies[f"imitating_{name}"] = lesson(place, learning | rate, np.inf, seconds)[0]
    trials = {}
    for name, policy in policies.items():
        with tempfile.NamedTemporaryFile(suffix=".safetensors") as file:
            policy.save(Path(file.name))
            frozen = {"policy": file.name, "prefill_steps": 10**6}
            trials[name] = lesson(place | {"seed": seed + 100}, frozen, 0, TRIAL_SECONDS)[1]
    return {name: trial["takeovers"] for name, trial in trials.items()}


PARTS = {part.__name__: part for part in (live, taught, pre_trained, unshifted, imitated)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("bundle", type=Path, help="deepracer-simapp's folder of that name")
parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--tracks", nargs="+", default=TRACKS)
parser.add_argument("--seeds", type=int, nargs="+", default=[20, 21, 22])
parser.add_argument("--policy", help="a pre-trained one; by default it is trained here")
parser.add_argument("--at-once", type=int, default=2, help="runs side by side")
arguments = parser.parse_args()
runs = [(track, seed) for seed in arguments.seeds for track in arguments.tracks]

with tempfile.TemporaryDirectory() as scratch:
    if "pre_trained" in arguments.parts and not arguments.policy:
        train(Path(scratch), *PRE_TRAINING)
        arguments.policy = f"{scratch}/policy.safetensors"
    for part in arguments.parts:
        results = []
        with ProcessPoolExecutor(arguments.at_once) as pool:
            for run, result in zip(
                runs, pool.map(PARTS[part], *zip(*runs, strict=True)), strict=True
            ):
                print(
                    part, *run, {name: round(float(v), 1) for name, v in result.items()}, flush=True
                )
                results.append(result)
        print(part, {name: spread((r[name] for r in results), 1) for name in results[0]})
