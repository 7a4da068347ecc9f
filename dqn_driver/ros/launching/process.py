"""How each of this package's processes is tuned, and told to stop."""

import ctypes
import os
import signal
import socket
import zlib

from dqn_driver.ros.launching.dds import domain

# Long enough for the trainer to write a large checkpoint.
STOP_SECONDS = 30.0
# The exit status of a node that has told the user why it cannot go on.
REFUSED = 2
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


class StopSignal:
    """Notes Ctrl-C, SIGQUIT, SIGTERM and a closed terminal, so that work ends at a safe point."""

    def __init__(self) -> None:
        self.received = 0
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            signal.signal(number, self._note)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, self._note)

    def _note(self, number: int, _frame: object) -> None:
        self.received = number


def tune_process() -> None:
    """Suits the process to many small arrays. Call it before NumPy loads."""
    # Thread pools cost more than they gain at these sizes, and nodes share the cores.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # A small compressed image must not unpack into gigabytes.
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(8192**2))
    # Otherwise glibc hands back each batch's memory, and faulting it in again is slow.
    libc = ctypes.CDLL(None)
    libc.mallopt(_TRIM_THRESHOLD, 64 * 2**20)
    libc.mallopt(_MMAP_THRESHOLD, 16 * 2**20)


def claim_on_this_host(name: str) -> bool:
    """Holds a name for as long as this process lives, unless another one has it.

    An abstract socket leaves no file behind, however the process ends.
    """
    digest = zlib.crc32(f"{domain()} {name}".encode())
    with socket.socket(socket.AF_UNIX) as holder:
        try:
            holder.bind(f"\0dqn_driver {digest}")
        except OSError:
            return False
        holder.detach()
    return True
