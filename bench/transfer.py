"""Trains a preset on five seeds, then drives where it did not train.

Map seeds from 100 up were never used in tuning.
"""

import argparse
import tempfile
from pathlib import Path

from common import evaluate, spread, train, two_at_a_time

CONDITIONS = {
    "The default town": [],
    "An unseen town": ["map:=neighborhood:100"],
    "An unseen circuit": ["map:=circuit:100"],
    "Dusk": ["sim_light:=dusk"],
    "The camera moved by 10 cm and 3 degrees": ["sim_camera_left:=0.1", "sim_camera_pitch:=3"],
    "200 ms of delay": ["sim_delay:=0.2"],
}
# Without these, `evaluate` would use the task that the preset trained on.
TOWN = ["map:=neighborhood", "sim_variety:=0"]
FIGURES = {"completion": 2, "mean_reward": 2, "steering_change": 3, "mean_metres": 0}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("preset", help="robust or pedals")
parser.add_argument("--conditions", type=int, default=len(CONDITIONS), help="only the first few")
parser.add_argument("--episodes", default="50", help="beyond the default town, which has 100")
arguments = parser.parse_args()
conditions = list(CONDITIONS.items())[: arguments.conditions]


def trial(seed: int) -> list[dict[str, float]]:
    preset = Path(__file__).parents[1] / f"config/{arguments.preset}.yaml"
    with tempfile.TemporaryDirectory() as folder:
        run = train(Path(folder), f"config:={preset}", f"seed:={seed}", "validation_interval:=0")
        print(f"seed {seed} trained for {run['wall_seconds']:.0f} s", flush=True)
        policy, fewer = Path(folder, "policy.safetensors"), ["--episodes", arguments.episodes]
        return [evaluate(policy, *TOWN, *words, *fewer * bool(words)) for _, words in conditions]


trials = list(two_at_a_time(trial, range(10, 15)))
for index, (name, _) in enumerate(conditions):
    cells = [spread((t[index][figure] for t in trials), n) for figure, n in FIGURES.items()]
    print(f"| {name} | " + " | ".join(cells) + " |")
