"""Steps a second through the graph, beside `dqn_driver.train`: the same loop with no ROS."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import train

IN_PROCESS = """
import json, sys, dqn_driver
summary = dqn_driver.train(run_dir=sys.argv[1], max_steps=sys.argv[2], validation_interval=0)
print(json.dumps(summary))
"""


def graph(folder: str, steps: int) -> dict:
    return train(Path(folder), f"max_steps:={steps}", "validation_interval:=0")


def bare(folder: str, steps: int) -> dict:
    command = [sys.executable, "-c", IN_PROCESS, folder, str(steps)]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def steps_a_second(way) -> float:
    """It leaves out start-up and the first hundred steps, which have no updates."""
    with tempfile.TemporaryDirectory() as long, tempfile.TemporaryDirectory() as short:
        return 2000 / (way(long, 2100)["train_seconds"] - way(short, 100)["train_seconds"])


for _ in range(2):
    ours, plain = steps_a_second(graph), steps_a_second(bare)
    print(f"graph {ours:.0f}, bare {plain:.0f} steps a second: {ours / plain:.2f}", flush=True)
