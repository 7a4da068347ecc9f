"""What a launcher shares with its nodes: a private scratch folder, and its own identity."""

import atexit
import contextlib
import os
import shutil
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import psutil

from dqn_driver.ros.launching.shared_memory import locks_held, locks_made_since, remove_abandoned

FOLDER_VARIABLE = "DQN_DRIVER_SESSION"
LAUNCHER_VARIABLE = "DQN_DRIVER_LAUNCHER"
CAR_VARIABLE = "DQN_DRIVER_CAR"
# What a safety node that starts, or restarts, may assume.
MAY_ARM, RELEASED = "may_arm", "released"


@dataclass(frozen=True)
class Session:
    folder: Path
    launcher: int
    car: str = ""  # keeps apart the notes of nodes with one role

    @classmethod
    def begin(cls) -> "Session":
        session = cls(Path(tempfile.mkdtemp(prefix="dqn_driver_")), os.getpid())
        atexit.register(session.clean_up)
        return session

    @classmethod
    def inherited(cls) -> "Session | None":
        """None in a node that was started by itself."""
        if FOLDER_VARIABLE not in os.environ:
            return None
        return cls(
            Path(os.environ[FOLDER_VARIABLE]),
            int(os.environ[LAUNCHER_VARIABLE]),
            os.environ[CAR_VARIABLE],
        )

    def environment(self) -> dict[str, str]:
        return {
            FOLDER_VARIABLE: str(self.folder),
            LAUNCHER_VARIABLE: str(self.launcher),
            CAR_VARIABLE: self.car,
        }

    @property
    def token(self) -> str:
        """Tells this launch from any other, in a topic's name."""
        return f"launch_{zlib.crc32(f'{self.folder} {self.launcher}'.encode()):08x}"

    def launcher_status(self) -> str:
        try:
            return psutil.Process(self.launcher).status()
        except psutil.NoSuchProcess:
            return psutil.STATUS_ZOMBIE

    def launcher_is_gone(self) -> bool:
        return self.launcher_status() == psutil.STATUS_ZOMBIE

    def leave_note(self, name: str, text: str) -> bool:
        """Returns whether it could: the disk may be full, or the launcher gone."""
        try:
            (self.folder / f"{self.car}.{name}").write_text(text)
        except OSError:
            return False
        return True

    def read_note(self, name: str) -> str:
        note = self.folder / f"{self.car}.{name}"
        return note.read_text() if note.exists() else ""

    def take_note(self, name: str) -> str:
        text = self.read_note(name)
        self.leave_note(name, "")
        return text

    def has_permit(self, name: str) -> bool:
        return (self.folder / f"{self.car}.{name}").is_file()

    def set_permit(self, name: str, granted: bool) -> bool:
        """Returns whether it could. A permit is withdrawn by deletion, which a full disk allows."""
        if granted:
            return self.leave_note(name, "")
        with contextlib.suppress(OSError):
            (self.folder / f"{self.car}.{name}").unlink()
        return not self.has_permit(name)

    def note_shared_memory(self) -> None:
        """Once before DDS starts, and once after."""
        self.leave_note(f"{os.getpid()}.shm", " ".join(locks_held()))

    def note_orderly_end(self) -> None:
        self.leave_note(f"{os.getpid()}.ended", "")

    def clean_up(self) -> None:
        notes = list(self.folder.glob("*.shm"))
        # Nodes that end in order clear up for themselves, and other runs' files are best left be.
        if not all(note.with_suffix(".ended").exists() for note in notes):
            locks: set[str] = set()
            for note in notes:
                with contextlib.suppress(OSError):  # orphaned nodes all do this at once
                    # With an empty note, the node was killed while DDS was starting.
                    locks.update(note.read_text().split() or locks_made_since(note.stat().st_mtime))
            remove_abandoned(locks)
        shutil.rmtree(self.folder, ignore_errors=True)


def command_start() -> float:
    """When the user's command started, on the monotonic clock."""
    session = Session.inherited()
    since_boot = (
        psutil.Process(session.launcher if session else None).create_time() - psutil.boot_time()
    )
    return time.monotonic() - (time.clock_gettime(time.CLOCK_BOOTTIME) - since_boot)
