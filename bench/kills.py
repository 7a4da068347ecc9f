"""One run, killed again and again at random, and then on a full disk. The latter needs root."""

import argparse
import contextlib
import random
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from common import DRIVER, running

from dqn_driver.policy.file import Policy
from dqn_driver.training.checkpoint import checkpoint_header
from dqn_driver.training.run_directory import RunDirectory

OFTEN = ["checkpoint_seconds:=0.1", "validation_interval:=100", "validation_episodes:=1"]


class Run:
    def __init__(self, path: Path) -> None:
        self.directory, self._kept = RunDirectory(path), (0, (False, -1.0))

    def start(self, *words: str) -> contextlib.AbstractContextManager:
        where = [f"run_dir:={self.directory.path}", f"resume:={self.directory.config.exists()}"]
        command = [*DRIVER, "train", *where, *OFTEN, "stop_on_skill:=false", "max_steps:=1e6"]
        return running([*command, *words], stderr=subprocess.PIPE, text=True)

    def is_writing_checkpoint(self) -> bool:
        return any(self.directory.checkpoint.parent.glob(".*"))

    def check(self) -> int:
        """That neither the checkpoint nor the best policy has gone backwards; returns the steps."""
        checkpoint, policy = self.directory.checkpoint, self.directory.policy
        steps = checkpoint_header(checkpoint)["steps"] if checkpoint.exists() else 0
        best = Policy.load(policy).notes.get("validation") if policy.exists() else None
        rank = (best["passed"], best["rank"]) if best else (False, -1.0)
        assert steps >= self._kept[0] and rank >= self._kept[1], (steps, rank, self._kept)
        self._kept = steps, rank
        return steps

    def finish(self) -> None:
        goal = self.check() + 200
        with self.start(f"max_steps:={goal}") as (launcher,):
            assert launcher.wait() == 0, launcher.stderr.read()
        assert self.check() == goal


def kill_once(run: Run, in_checkpoint: bool, any_time: bool) -> bool:
    """Returns whether a checkpoint was left half written."""
    with run.start() as (launcher,):
        while not any_time and "Training in" not in (line := launcher.stderr.readline()):
            assert line, "the resume failed"
        time.sleep(random.uniform(0, 3 if any_time else 0.8))
        while len(nodes := launcher.children()) < 6:
            time.sleep(0.01)
        while in_checkpoint and not run.is_writing_checkpoint():
            pass
        victim: psutil.Process = nodes[0] if in_checkpoint else random.choice(nodes)
        victim.kill()
        said = launcher.communicate(timeout=60)[1]
    assert "killed by SIGKILL" in said and "Traceback" not in said, said
    run.check()
    return run.is_writing_checkpoint()


def fill_the_disk(folder: Path) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "none", folder], check=True)
    try:
        run, filler = Run(folder / "run"), folder / "filler"
        run.finish()
        for delay in (0, 4, 5):
            with run.start() as (launcher,):
                time.sleep(delay)
                with filler.open("wb", 0) as file:
                    while launcher.poll() is None:
                        with contextlib.suppress(OSError):
                            file.write(bytes(2**25))
                        time.sleep(0.01)
                print("full disk:", launcher.returncode, launcher.stderr.read()[-700:])
            filler.unlink()
            run.finish()
    finally:
        subprocess.run(["umount", folder], check=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kills", type=int, default=100)
kills, before = parser.parse_args().kills, set(Path("/dev/shm").glob("fastrtps_*"))
with tempfile.TemporaryDirectory() as name:
    killed = Run(Path(name, "run"))
    torn = sum(kill_once(killed, n % 4 == 1, n % 4 == 2) for n in range(kills))
    killed.finish()
    print(f"{kills} kills, {torn} in mid-checkpoint, and {killed.check()} steps at the end")
    fill_the_disk(Path(name))
print("left in shared memory:", set(Path("/dev/shm").glob("fastrtps_*")) - before)
