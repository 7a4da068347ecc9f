"""What every log of a drive has in common: rows, each with an image file and a command."""

import csv
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar, NamedTuple

from dqn_driver.core.errors import UserError
from dqn_driver.task.pose import Pose

MAX_LINE_LENGTH = 100_000
LINES_SNIFFED = 20
DAMAGED = "in damaged rows"


class Row(NamedTuple):
    seconds: float
    images: tuple[Path, ...]  # the forward camera's, and then any side cameras'
    steering: float  # from -1 to 1, positive to the right
    speed: float  # in m/s, and negative in reverse
    pose: Pose | None = None


class Log(ABC):
    title: ClassVar[str]
    index: ClassVar[str]  # the pattern of a file by which its folder is known, in lower case
    car: ClassVar[dict[str, Any]]  # the settings of the car that such logs usually come from
    # For each side camera, the steering that would bring a car back from where it looks from.
    recoveries: ClassVar[tuple[float, ...]] = ()
    has_poses = False

    def __init__(self, file: Path) -> None:
        self.file = file

    @abstractmethod
    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        """Counts each row that it skips, by its reason."""

    def refusal(self, cause: str) -> UserError:
        return UserError(f"{self.file} cannot be read as {self.title}: {cause}")

    def lines(self, file: Path) -> Iterator[str]:
        try:
            # Only a path's folders are ever more than ASCII, and those are not used.
            with file.open(encoding="utf-8-sig", errors="replace") as text:
                while line := text.readline(MAX_LINE_LENGTH):
                    if len(line) == MAX_LINE_LENGTH:
                        raise self.refusal(f"a line is longer than {MAX_LINE_LENGTH:,} characters")
                    yield line
        except OSError as error:
            raise self.refusal(f"{file.name}: {error.strerror}") from error

    def cells(self) -> Iterator[list[str]]:
        """The rows of its table that are not empty, whatever separates their cells."""
        lines = self.lines(self.file)
        first = list(islice(lines, LINES_SNIFFED))
        if any("\0" in line for line in first[:1]):
            raise self.refusal("it is not UTF-8 text; save it as UTF-8")
        # Decimal commas and lists of images put the later marks inside cells.
        marks = (mark for mark in "\t|;" if any(line.count(mark) > 4 for line in first))
        delimiter = next(marks, ",")
        for line in chain(first, lines):
            row = next(csv.reader([line.replace("\0", "")], delimiter=delimiter), [])
            row = [cell.strip() for cell in row]
            while row and not row[-1]:
                row.pop()
            if row:
                yield row


def number(cell: object) -> float:
    value = float(str(cell).replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(cell)
    return value


def file_name(path: str) -> str:
    """Without the folders, which are those of the machine that recorded it."""
    return PureWindowsPath(path).name


def folder_in(parent: Path, name: str) -> Path:
    """In any letter case. Without it, the images are looked for beside the log."""
    return next((path for path in parent.iterdir() if path.name.lower() == name), parent)
