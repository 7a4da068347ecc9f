"""Fast DDS's files in shared memory, which a killed process leaves behind."""

import contextlib
import fcntl
from pathlib import Path

import psutil

FOLDER = Path("/dev/shm")
# Each segment and port has a file with this ending, which its owner keeps locked.
LOCK = "_el"


def locks_held() -> list[str]:
    opened = []
    for link in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(FileNotFoundError):  # DDS's threads close files at any moment
            opened.append(link.readlink())
    return [path.name for path in opened if path.match(f"{FOLDER}/fastrtps_*{LOCK}")]


def locks_made_since(seconds: float) -> list[str]:
    """Anyone's, by the wall clock. A live process holds its lock before it makes the segment."""
    made = []
    for lock in FOLDER.glob(f"fastrtps_*{LOCK}"):
        with contextlib.suppress(FileNotFoundError):
            if lock.stat().st_mtime >= seconds:
                made.append(lock.name)
    return made


def remove_abandoned(locks: set[str]) -> None:
    """A port that is still mapped stays. Its last user deletes it by name, even a successor's."""
    left = {lock for lock in locks if (FOLDER / lock.removesuffix(LOCK)).exists()}
    mapped = _mapped() if left else ""
    for lock in left:
        name = lock.removesuffix(LOCK)
        if "port" in name and f"/{name}\n" in mapped:
            continue
        # The lock may be missing: a late sender makes a closed port anew, and leaves it with none.
        with contextlib.suppress(OSError), (FOLDER / lock).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for leftover in (name, f"sem.{name}_mutex", lock):
                (FOLDER / leftover).unlink(missing_ok=True)


def _mapped() -> str:
    maps = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError):  # it has ended, or is another user's
            maps.append(Path(f"/proc/{pid}/maps").read_text(errors="replace"))
    return "".join(maps)
