"""Replays a bag, and one ten times longer: speed and peak memory."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from common import DRIVER, memory_mb
from scripted_bag import write_bag

from dqn_driver.policy.file import SHIPPED_POLICY

for frames, options in [(1000, {}), (10_000, {}), (3000, {"jpeg": True, "storage": "SQLITE3"})]:
    with tempfile.TemporaryDirectory() as folder:
        bag, out = write_bag(Path(folder, "bag"), frames, **options), Path(folder, "out")
        command = [*DRIVER, "replay", f"bag:={bag}", f"policy:={SHIPPED_POLICY}", f"run_dir:={out}"]
        started, peak, process = (
            time.monotonic(),
            0.0,
            psutil.Popen(command, stderr=subprocess.DEVNULL),
        )
        while process.poll() is None:
            peak = max(peak, memory_mb(process))
            time.sleep(0.2)
        seconds, result = time.monotonic() - started, json.loads((out / "replay.json").read_text())
    print(
        f"{result['frames']} frames {options}: {seconds:.1f} s in all, "
        f"{result['times_real_time']:.0f}x real time once started, {peak:.0f} MB"
    )
