"""A default run's wall time, and its policy under speed caps. Five seeds.

With the path of another checkout, that one's default run takes turns with ours.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict

from common import DRIVER, evaluate, spread, summary_of

# A slow car is given longer, so that it meets corners too.
SECONDS = {1: 120, 3: 60, 9: 30}


def seconds_to_train(folder: str, seed: int, **environment: str) -> float:
    started, command = time.monotonic(), [*DRIVER, "train", "run_dir:=run", f"seed:={seed}"]
    subprocess.run(
        command, cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )
    return time.monotonic() - started


figures = defaultdict(list)
for seed in range(20, 25):
    for other in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            figures[f"{other}, seconds"].append(seconds_to_train(folder, seed, PYTHONPATH=other))
    with tempfile.TemporaryDirectory() as folder:
        figures["Seconds"].append(seconds_to_train(folder, seed))
        figures["Steps"].append(summary_of(f"{folder}/run")["steps"])
        for speed, seconds in SECONDS.items():
            words = f"max_speed:={speed}", f"episode_seconds:={seconds}", "--episodes", "20"
            score = evaluate(f"{folder}/run/policy.safetensors", *words)
            figures[f"Completion at {speed} m/s"].append(score["completion"])
for name, values in figures.items():
    print(f"| {name} | {spread(values, 2)} |")
