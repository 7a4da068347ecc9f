"""Gazebo, on DeepRacer's tracks with its default reward file and no guide.

Each figure is the mean return on the same new episodes, of at most 300.
"""

import argparse
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from common import evaluate, peer, spread, train, two_at_a_time

from dqn_driver.policy.teachers import ScriptedTeacher
from dqn_driver.task.pose import Pose
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.request import Request
from dqn_driver.vehicles.world import Split

# The defaults were tuned on reinvent_base and reInvent2019_track.
TRACKS = ("Bowtie_track", "AWS_track", "2022_summit_speedway")
# This peer did best in short runs in the town.
PEER = "dqn size=(64,36) train_freq=2 explore_steps=1000"
COLUMNS = [("scripted", 0), ("ours", 750), ("ours", 1500), (PEER, 1500), (PEER, 3000)]


def scripted_return(task: list[str]) -> float:
    config = Request("train", dict(word.split(":=") for word in task)).config()
    vehicle, teacher = vehicle_of(config), ScriptedTeacher(config)

    def driver(scene):
        at = scene.outcome
        return scene.actions.nearest(
            teacher.advise(Pose(at.x, at.y, at.yaw), at.speed, at.step).steering
        )

    with closing(vehicle.world()) as world:
        drives = world.drives(driver, vehicle.reward(), Split.EVALUATION, range(arguments.episodes))
        return sum(drive.total_reward for drive in drives) / arguments.episodes


def mean_return(task: list[str], run: tuple[str, int, int]) -> float:
    (learner, steps, seed), episodes = run, ("--episodes", str(arguments.episodes))
    if learner == "scripted":
        return scripted_return(task)
    if learner != "ours":
        score = peer(learner, seed, *task, "--steps", str(steps), *episodes)
        return score["best_validation"]["mean_return"]
    with tempfile.TemporaryDirectory() as folder:
        length = f"max_steps:={steps}", "validation_interval:=0"
        summary = train(Path(folder), *task, *length, f"seed:={seed}")
        print(f"{summary['wall_seconds']:.0f} s, {summary['peak_mb']:.0f} MB", flush=True)
        return evaluate(Path(folder, "policy.safetensors"), task[-1], *episodes)["mean_return"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("bundle", type=Path, help="deepracer-simapp's folder of that name")
parser.add_argument("--tracks", nargs="+", default=TRACKS)
parser.add_argument("--episodes", type=int, default=10)
parser.add_argument("--seeds", type=int, default=5)
arguments = parser.parse_args()
seeds = range(20, 20 + arguments.seeds)
runs = [(*column, seed) for column in COLUMNS[::-1] for seed in seeds[: None if column[1] else 1]]

for track in arguments.tracks:
    task = ["vehicle:=gazebo", "car:=deepracer", f"map:={arguments.bundle}/routes/{track}.npy"]
    task += [f"world:={arguments.bundle}/worlds/{track}.world"]
    task += [f"reward:={arguments.bundle}/markov/defaults.py"]
    returns = dict(zip(runs, two_at_a_time(partial(mean_return, task), runs), strict=True))
    cells = [spread(v for run, v in returns.items() if run[:2] == column) for column in COLUMNS]
    print(f"| `{track}` | {' | '.join(cells)} |", flush=True)
