"""What the benchmarks share."""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
    peak, command = 0.0, [*DRIVER, "train", f"run_dir:={run_dir}", *arguments]
    with tempfile.TemporaryFile("w+") as log, running(command, stderr=log) as (process,):
        while process.poll() is None:
            peak = max(peak, memory_mb(process))
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(1)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"training with {arguments} failed:\n{log.read()[-2000:]}")
    return summary_of(run_dir) | {"peak_mb": peak}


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


@contextlib.contextmanager
def running(*commands: list[Any], **options: Any) -> Iterator[list[psutil.Popen]]:
    options = {"stderr": subprocess.DEVNULL} | options
    processes = [psutil.Popen(command, **options) for command in commands]
    try:
        yield processes
    finally:
        for process in processes:
            if process.poll() is None:
                process.terminate()
        psutil.wait_procs(processes)


def summary_of(run_dir: str | Path) -> dict[str, Any]:
    return json.loads(Path(run_dir, "summary.json").read_text())


def two_at_a_time(work: Callable[[Any], Any], inputs: Iterable[Any]) -> Iterator[Any]:
    """Yields in order. Times are then those of one core, not two."""
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(work, inputs)
