"""Policies from the built-in simulator, on pictures that it did not draw."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import evaluate, train, two_at_a_time

import dqn_driver
from dqn_driver.policy.file import SHIPPED_POLICIES
from dqn_driver.policy.preprocess import in_colour
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import open_recording
from dqn_driver.training.config import Config

# The preset was tuned on others, such as reinvent_base, Bowtie_track and China_track.
TRACKS = ("2022_summit_speedway", "Virtual_May19_Train_track", "Canada_Training")
ROBUST = f"config:={Path(__file__).parents[1]}/config/robust.yaml"
OFTEN = ("validation_interval:=50", "validation_episodes:=4", "max_steps:=2000")
BEND = 0.2  # of the driver's steering


def place_of(track: str) -> list[str]:
    files = [f"map:={arguments.bundle}/routes/{track}.npy"]
    return [*files, f"world:={arguments.bundle}/worlds/{track}.world", "vehicle:=gazebo"]


def in_gazebo(seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not (policy := arguments.policy):
            train(run := Path(folder, "robust"), ROBUST, "car:=deepracer", f"seed:={seed}")
            policy = run / "policy.safetensors"
        for track in arguments.tracks:
            score = evaluate(policy, *place_of(track), "--episodes", str(arguments.episodes))
            cells = [f"{score['completion']:.2f}", f"{score['mean_reward']:.2f}"]
            starts = {"tuned": f"policy:={policy}", "afresh": "car:=deepracer"}
            for name, start in starts.items() if track in arguments.tune_on else ():
                words = (*place_of(track), start, *OFTEN, f"seed:={seed}")
                summary = train(Path(folder, track + name), *words)
                cells.append(
                    f"{name} {summary['validations'][-1]['steps']} {summary['skill_reached']}"
                )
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
    list(two_at_a_time(in_gazebo, range(20, 20 + arguments.seeds)))
