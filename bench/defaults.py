"""`dqn-driver train` as a user runs it, then `evaluate` on its policy. Arguments are passed on."""

import sys
import tempfile
from pathlib import Path

from common import evaluate, spread, train

DIGITS = {"wall_seconds": 0, "train_seconds": 0, "steps": 0, "transitions_lost": 0, "peak_mb": 0}
DIGITS |= {"completion": 2, "mean_reward": 2, "steering_change": 2}

runs = []
for seed in range(5):
    with tempfile.TemporaryDirectory() as folder:
        run = train(Path(folder), f"seed:={seed}", *sys.argv[1:])
        runs.append(run | evaluate(Path(folder, "policy.safetensors")))
    print(seed, {name: round(runs[-1][name], 2) for name in DIGITS}, flush=True)
print(f"skill: {sum(run['skill'] for run in runs)} of {len(runs)}")
for name, digits in DIGITS.items():
    print(f"{name}: {spread((run[name] for run in runs), digits)}")
