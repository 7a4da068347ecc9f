"""Default training in Gazebo on DeepRacer's tracks, then `evaluate` on new episodes."""

import argparse
import tempfile
from pathlib import Path

from common import evaluate, spread, train, two_at_a_time

DIGITS = {"steps": 0, "wall_seconds": 0, "peak_mb": 0, "completion": 2, "mean_reward": 2}
# The defaults were tuned on the first, and on reInvent2019_track.
TRACKS = ("reinvent_base", "Bowtie_track", "AWS_track", "2022_summit_speedway")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("bundle", type=Path, help="deepracer-simapp's folder of that name")
parser.add_argument("--tracks", nargs="+", default=TRACKS)
parser.add_argument("--episodes", default="20")
parser.add_argument("--keep", type=Path, help="a folder for the runs")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    for track in arguments.tracks:
        task = ["vehicle:=gazebo", "car:=deepracer", "max_steps:=3000"]
        task += [f"world:={arguments.bundle}/worlds/{track}.world"]
        task += [f"map:={arguments.bundle}/routes/{track}.npy"]
        folders = {seed: Path(arguments.keep or scratch, f"{track}_{seed}") for seed in (1, 2, 3)}
        runs = [train(folder, *task, f"seed:={seed}") for seed, folder in folders.items()]
        scores = two_at_a_time(
            lambda run: evaluate(run / "policy.safetensors", "--episodes", arguments.episodes),
            folders.values(),
        )
        runs = [run | score for run, score in zip(runs, scores, strict=True)]
        cells = [spread((run[name] for run in runs), digits) for name, digits in DIGITS.items()]
        passed = sum(run["skill_reached"] for run in runs)
        print(f"| `{track}` | {passed} of 3 | {' | '.join(cells)} |", flush=True)
