"""Policies from the built-in simulator, on pictures that it did not draw."""

import argparse
import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from common import evaluate, train

import dqn_driver
from dqn_driver.policy.file import SHIPPED_POLICIES
from dqn_driver.policy.preprocess import in_colour
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import open_recording
from dqn_driver.ros.launching.process import tune_process
from dqn_driver.task.evaluation import SKILL
from dqn_driver.training.config import Config
from dqn_driver.vehicles.gazebo.vehicle import DEFAULTS as GAZEBO_DEFAULTS

# The preset was tuned on others, such as reinvent_base, China_track and 2022_summit_speedway.
TRACKS = ("2022_july_open", "Virtual_May19_Train_track", "Canada_Training")
ROBUST = Path(__file__).parents[1] / "config/robust.yaml"
STEPS_TRIED = (200, 300, 400, 600, 800, 1200, 1600)
BEND = 0.2  # of the driver's steering


def place_of(track: str) -> list[str]:
    files = [f"map:={arguments.bundle}/routes/{track}.npy"]
    return [*files, f"world:={arguments.bundle}/worlds/{track}.world", "vehicle:=gazebo"]


def score_on(track: str, policy: Path) -> dict[str, float]:
    return evaluate(policy, *place_of(track), "--episodes", str(arguments.episodes))


def is_good(score: dict[str, float]) -> bool:
    reward = GAZEBO_DEFAULTS["skill_reward"]
    return score["completion"] >= SKILL.completion and score["mean_reward"] >= reward


def steps_needed(track: str, *words: str) -> float:
    for steps in STEPS_TRIED:
        with tempfile.TemporaryDirectory() as run:
            train(
                Path(run), *place_of(track), *words, f"max_steps:={steps}", "validation_interval:=0"
            )
            if is_good(score_on(track, Path(run, "policy.safetensors"))):
                return steps
    return math.inf


def in_gazebo(seed: int) -> None:
    with tempfile.TemporaryDirectory() as run:
        if not (policy := arguments.policy):
            settings = {"config": ROBUST, "car": "deepracer", "validation_interval": 0}
            dqn_driver.train(run_dir=run, seed=seed, **settings)
            policy = Path(run, "policy.safetensors")
        for track in arguments.tracks:
            score = score_on(track, policy)
            cells = [f"{score['completion']:.2f}", f"{score['mean_reward']:.2f}"]
            if track in arguments.tune_on:
                needed = partial(steps_needed, track, f"seed:={seed}")
                cells.append(f"tuned {0 if is_good(score) else needed(f'policy:={policy}')}")
                cells.append(f"afresh {needed('car:=deepracer')}")
            print(f"| `{track}` | seed {seed} | {' | '.join(cells)} |", flush=True)


def in_bends(log: Path, policy: Path) -> None:
    """Each frame is shown alone, with no past commands."""
    frames = BagFrames(
        open_recording(log), Config(), lambda image, order: in_colour(image, order, "rgb")
    )
    pilot, rows = dqn_driver.load_policy(policy), []
    for frame in frames.driving():
        pilot.reset()
        rows.append((frame.command.controls.steering, pilot.act(frame.shrunk).steering))
    driver, ours = np.array(rows).T
    agreement = np.sign(driver * ours)[np.abs(driver) > BEND]
    shares = [f"{(agreement == sign).mean():.2f}" for sign in (1, 0, -1)]
    calm = f"{np.abs(ours[driver == 0]).mean():.2f}"
    print(f"| {policy.stem} | {len(agreement)} | {' | '.join(shares)} | {calm} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bundle", type=Path, help="deepracer-simapp's folder of that name")
parser.add_argument("--log", type=Path, help="an AirSim log")
parser.add_argument("--policy", help="a robust DeepRacer's; by default it is trained here")
parser.add_argument("--tracks", nargs="+", default=TRACKS)
parser.add_argument("--tune-on", nargs="*", default=TRACKS[:1])
parser.add_argument("--episodes", type=int, default=10)
parser.add_argument("--seeds", type=int, default=5)
arguments = parser.parse_args()
for shipped in SHIPPED_POLICIES.values() if arguments.log else ():
    in_bends(arguments.log, shipped)
if arguments.bundle:
    tune_process()
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(in_gazebo, range(20, 20 + arguments.seeds)))
