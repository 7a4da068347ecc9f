"""What the benchmarks share."""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import psutil

from dqn_driver.task.evaluation import SKILL

DRIVER = [sys.executable, "-m", "dqn_driver.cli"]


def spread(values: Iterable[float], digits: int = 0) -> str:
    """Median (lowest-highest)."""
    ordered = sorted(values)
    middle, low, high = (
        f"{v:,.{digits}f}" for v in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{middle} ({low}-{high})"


def memory_mb(process: psutil.Popen) -> float:
    """Resident memory of a process and its children, with shared pages counted in each."""
    try:
        return sum(p.memory_info().rss for p in [process, *process.children(True)]) / 1e6
    except psutil.NoSuchProcess:
        return 0.0


def train(run_dir: Path, *arguments: str) -> dict[str, Any]:
    """Runs `dqn-driver train`; returns its summary, with the peak memory."""
    process = psutil.Popen(
        [*DRIVER, "train", f"run_dir:={run_dir}", *arguments], stderr=subprocess.DEVNULL
    )
    peak = 0.0
    while process.poll() is None:
        peak = max(peak, memory_mb(process))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(1)
    if process.returncode:
        raise SystemExit(f"training with {arguments} failed")
    return json.loads((run_dir / "summary.json").read_text()) | {"peak_mb": peak}


def evaluate(policy: Path, *arguments: str) -> dict[str, Any]:
    return json.loads(
        subprocess.check_output([*DRIVER, "evaluate", str(policy), "--json", *arguments])
    )


def first_skill(seed: int, *arguments: str) -> dict[str, Any]:
    """Trains until a snapshot, of one every 500 steps, has the skill with no margin."""
    bare = [f"skill_completion:={SKILL.completion}", f"skill_reward:={SKILL.mean_reward}"]
    with tempfile.TemporaryDirectory() as folder:
        return train(Path(folder), f"seed:={seed}", "validation_interval:=500", *bare, *arguments)


def peer(setting: str, seed: int, *arguments: str) -> dict[str, Any]:
    command = [sys.executable, Path(__file__).with_name("peer.py"), setting, "--seed", str(seed)]
    return json.loads(subprocess.check_output([*command, *arguments]).splitlines()[-1])
