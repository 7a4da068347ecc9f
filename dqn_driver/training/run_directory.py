"""The folder in which a run is kept."""

import fcntl
import os
import re
import time
from glob import escape, glob
from itertools import count
from pathlib import Path

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import PARTIAL

RUNS = Path("runs")


class RunDirectory:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.config = self.path / "config.yaml"
        self.episodes = self.path / "episodes.csv"
        self.policy = self.path / "policy.safetensors"
        self.checkpoint = self.path / "checkpoint" / "state.safetensors"
        self.tensorboard = self.path / "tensorboard"
        self.summary = self.path / "summary.json"
        self.report = self.path / "report.html"
        self.held_out = self.path / "held_out.safetensors"
        self.camera = self.path / "camera.png"
        self.replay = self.path / "replay.json"
        self.differences = self.path / "differences.csv"

    @classmethod
    def named_or_new(cls, name: str) -> "RunDirectory":
        if name:
            return cls(name)
        stem = time.strftime("%Y%m%d-%H%M%S")
        paths = (RUNS / (f"{stem}-{n}" if n else stem) for n in count())
        return cls(next(path for path in paths if not path.exists()))

    @classmethod
    def latest(cls) -> "RunDirectory":
        checkpoints = list(RUNS.glob("*/checkpoint"))
        if not checkpoints:
            raise UserError(f"there is no run to resume in {RUNS}/; name one with run_dir:=DIR")
        return cls(max(checkpoints, key=lambda path: path.stat().st_mtime).parent)

    def check(self, resume: bool) -> None:
        """Refuses what `claim` would refuse, and changes nothing."""
        try:
            if resume and not self.config.is_file():
                raise UserError(f"{self.path} holds no run to resume")
            was_saved = self.summary.exists() or (
                self.episodes.exists() and not self.checkpoint.parent.exists()
            )
            if resume and was_saved and not self.checkpoint.exists():
                raise UserError(
                    f"{self.checkpoint} is missing; restore it, or go on from this run's "
                    "policy:=FILE in another run_dir"
                )
            if self.path.exists():
                os.close(self._lock(resume))
            nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
        except OSError as error:
            raise self._unwritable(error.strerror) from error
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise self._unwritable(f"{nearest} is not a writable folder")

    def claim(self, resume: bool) -> None:
        """Makes the folder, and holds it against other runs until `close`, or this process ends."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._claim = self._lock(resume)
        except OSError as error:
            raise self._unwritable(error.strerror) from error

    def close(self) -> None:
        os.close(self._claim)

    def bags(self) -> list[Path]:
        """A resumed run records beside its earlier bags."""
        found = glob(f"{escape(str(self.path))}/bag*/")
        bags = [Path(bag) for bag in found if re.fullmatch(r"bag\d*", Path(bag).name)]
        return sorted(bags, key=lambda bag: int(bag.name[3:] or 1))

    def next_bag(self) -> Path:
        paths = (self.path / (f"bag{n}" if n > 1 else "bag") for n in count(1))
        return next(path for path in paths if not path.exists())

    def tidy(self) -> None:
        """Clears away the scratch files of a writer that was killed."""
        for leftover in [*self.path.glob(f"{PARTIAL}*"), *self.checkpoint.parent.glob(".*")]:
            leftover.unlink()

    def _lock(self, resume: bool) -> int:
        folder = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UserError(f"run directory {self.path} is in use by another run") from error
        if not resume and any(not p.name.startswith(PARTIAL) for p in self.path.iterdir()):
            os.close(folder)
            raise UserError(
                f"run directory {self.path} already exists; "
                "add resume:=true to continue that run, or choose another run_dir"
            )
        return folder

    def _unwritable(self, cause: str | None) -> UserError:
        return UserError(f"cannot write to run directory {self.path}: {cause}")
