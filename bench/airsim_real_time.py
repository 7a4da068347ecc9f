"""Training from scratch against the stand-in, in true real time, with optional kills of it."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DRIVER, evaluate

from dqn_driver.training.checkpoint import load_checkpoint

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fork", default="airsim")
parser.add_argument("--kills", type=int, default=0)
parser.add_argument("--port", default="41452")
parser.add_argument("assignments", nargs="*", help="for the training")
arguments = parser.parse_args()
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
port = f"rpc_port:={arguments.port}"

with tempfile.TemporaryDirectory() as folder:
    start_stand_in = [*DRIVER, "stand-in", "--fork", arguments.fork, port]
    stand_in = subprocess.Popen(start_stand_in)
    run = subprocess.Popen(
        [*DRIVER, "train", "vehicle:=airsim", f"run_dir:={folder}", port, *arguments.assignments]
    )
    kills = 0
    try:
        time.sleep(10)
        while kills < arguments.kills and run.poll() is None:
            time.sleep(random.uniform(5, 12))
            stand_in.kill()
            stand_in.wait()
            kills += 1
            time.sleep(random.uniform(0, 3))
            stand_in = subprocess.Popen(start_stand_in)
        status = run.wait()
    finally:
        run.terminate()
        stand_in.terminate()
    summary = json.loads(Path(folder, "summary.json").read_text())
    _, stored = load_checkpoint(Path(folder, "checkpoint/state.safetensors"))
    before = np.flatnonzero(stored["replay/successor"] >= 0)
    after, place = stored["replay/successor"][before], stored["replay/x"] + 1j * stored["replay/y"]
    print(f"status {status}, kills {kills}, stored steps {len(place)}")
    print(f"longest move in one transition: {np.abs(place[after] - place[before]).max():.1f} m")
    print({name: value for name, value in summary.items() if name != "validations"})
    print(evaluate(Path(folder, "policy.safetensors")))
