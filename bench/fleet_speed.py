"""Wall time to the skill with several actors, each in a real-time AirSim stand-in of its own."""

import argparse
import tempfile
from pathlib import Path

from common import DRIVER, evaluate, running, summary_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("counts", type=int, nargs="*", default=[1, 4])
parser.add_argument("--seed", default="10")
arguments = parser.parse_args()
for count in arguments.counts:
    cars = [[f"airsim_vehicle:=Car{i}", f"rpc_port:={41460 + i}"] for i in range(count)]
    stand_ins = [[*DRIVER, "stand-in", "--name", f"air{i}", *car] for i, car in enumerate(cars)]
    actors = [[*DRIVER, "actor", "vehicle:=airsim", *car] for car in cars]
    with tempfile.TemporaryDirectory() as folder:
        world = ["vehicle:=airsim", "map:=neighborhood", f"seed:={arguments.seed}"]
        with running(
            [*DRIVER, "trainer", f"run_dir:={folder}", *world], *stand_ins, *actors, stderr=None
        ) as up:
            status = up[0].wait()
        run, score = summary_of(folder), evaluate(Path(folder, "policy.safetensors"))
    figures = {name: run[name] for name in ("wall_seconds", "steps", "transitions_lost")}
    print(count, "actors: status", status, figures, len(run["steps_sent"]), score, flush=True)
