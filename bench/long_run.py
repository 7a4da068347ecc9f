"""Memory and speed over 500,000 steps, and what is left behind. Arguments are passed on."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import DRIVER, memory_mb, running, summary_of

STEPS, EVERY = 500_000, 50_000

before = set(Path("/dev/shm").glob("fastrtps_*"))
with tempfile.TemporaryDirectory() as folder:
    words = [f"max_steps:={STEPS}", f"validation_interval:={EVERY}", "stop_on_skill:=false"]
    command = [*DRIVER, "train", f"run_dir:={folder}", *words, *sys.argv[1:]]
    with running(command, stderr=subprocess.PIPE, text=True) as (launcher,):
        last, spent, since = 0, 0.0, time.monotonic()
        for line in launcher.stderr:
            # Half way between validations, so that each stretch but the first holds one.
            steps = int(line.split("/")[0]) if line[0].isdigit() else 0
            if steps and (steps + EVERY // 2) // EVERY > (last + EVERY // 2) // EVERY:
                nodes, now = launcher.children(), time.monotonic()
                total = sum(sum(node.cpu_times()[:2]) for node in nodes)
                print(
                    f"{steps} steps: {memory_mb(launcher):.0f} MB, "
                    f"{(steps - last) / (now - since):.0f} steps a second, "
                    f"{1000 * (total - spent) / (steps - last):.2f} ms of CPU a step",
                    flush=True,
                )
                last, spent, since = steps, total, now
        print("status", launcher.wait())
    run = summary_of(folder)
    print({name: run[name] for name in ("steps", "updates", "transitions_lost", "wall_seconds")})
    print("completion:", [validation["completion"] for validation in run["validations"]])
print("processes left:", [node for node in nodes if node.is_running()])
print("left in shared memory:", set(Path("/dev/shm").glob("fastrtps_*")) - before)
