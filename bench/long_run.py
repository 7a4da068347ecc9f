"""Memory and speed over 500,000 steps, and what is left behind. Arguments are passed on."""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import DRIVER, memory_mb, running, summary_of

STEPS, EVERY = 500_000, 50_000

before = set(Path("/dev/shm").glob("fastrtps_*"))
with tempfile.TemporaryDirectory() as folder:
    words = [f"run_dir:={folder}", f"max_steps:={STEPS}", "validation_interval:=0", *sys.argv[1:]]
    with running([*DRIVER, "train", *words], stderr=subprocess.PIPE, text=True) as (launcher,):
        last, spent = 0, 0.0
        for line in launcher.stderr:
            if line[0].isdigit() and (steps := int(line.split("/")[0])) // EVERY > last // EVERY:
                nodes = launcher.children()
                total = sum(sum(node.cpu_times()[:2]) for node in nodes)
                cost = f"{1000 * (total - spent) / (steps - last):.2f} ms of CPU a step"
                print(f"{steps} steps: {memory_mb(launcher):.0f} MB, {cost}", flush=True)
                last, spent = steps, total
        print("status", launcher.wait())
    print(
        {name: summary_of(folder)[name] for name in ("steps", "transitions_lost", "wall_seconds")}
    )
print("processes left:", [node for node in nodes if node.is_running()])
print("left in shared memory:", set(Path("/dev/shm").glob("fastrtps_*")) - before)
