"""Fast DDS's files in shared memory, which a killed process leaves behind."""

import contextlib
import fcntl
from pathlib import Path

FOLDER = Path("/dev/shm")
# Each segment and port has a file with this ending, which its owner keeps locked.
LOCK = "_el"


def locks_held() -> list[str]:
    opened = (link.resolve() for link in Path("/proc/self/fd").iterdir())
    return [path.name for path in opened if path.match(f"{FOLDER}/fastrtps_*{LOCK}")]


def remove_if_abandoned(lock: str) -> None:
    name = lock.removesuffix(LOCK)
    # The lock may be missing: a late sender makes a closed port anew, and leaves it with none.
    with contextlib.suppress(OSError), (FOLDER / lock).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for leftover in (name, f"sem.{name}_mutex", lock):
            (FOLDER / leftover).unlink(missing_ok=True)
