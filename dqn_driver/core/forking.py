"""Sharing work among the cores."""

import os
import signal
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import cycle, islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NoReturn, TypeVar

from dqn_driver.core.errors import UserError

T = TypeVar("T")
MOST_PROCESSES = 4


def on_all_cores(work: Callable[[range], Iterator[T]], numbers: range) -> Generator[T, None, None]:
    """Yields what `work(numbers)` would, if its results do not depend on each other.

    Forked copies of this process each take a share, so they need load nothing. Close it when done.
    """
    count = max(1, min(MOST_PROCESSES, len(os.sched_getaffinity(0)), len(numbers)))
    helpers: dict[int, Connection] = {}
    try:
        for share in range(1, count):
            ours, theirs = Pipe()
            if not (pid := os.fork()):
                _help(partial(work, numbers[share::count]), theirs, [ours, *helpers.values()])
            theirs.close()
            helpers[pid] = ours
        turns = [work(numbers[::count]), *map(_heard, helpers.values())]
        yield from map(next, islice(cycle(turns), len(numbers)))
    finally:
        for pid, connection in helpers.items():
            connection.close()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _help(
    work: Callable[[], Iterator[T]], parent: Connection, others: list[Connection]
) -> NoReturn:
    try:
        for connection in others:  # so that a parent that dies breaks the pipe
            connection.close()
        for result in work():
            parent.send(result)
    except Exception as error:
        parent.send(error)
    finally:
        os._exit(0)


def _heard(helper: Connection) -> Iterator[T]:
    while True:
        try:
            result = helper.recv()
        except EOFError as error:
            raise UserError("a helper process was killed; check free memory") from error
        if isinstance(result, Exception):
            raise result
        yield result
