"""Rows of numbers, out of text as people and spreadsheets save it."""

import csv
import math
import re
import reprlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if

MAX_LINE_LENGTH = 2000
# A spreadsheet's error cell, such as #N/A, is damage and not a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|//|%")
# No whole number starts with a zero, as in `1,05`; and under `x;y` a row holds just two numbers.
_DECIMAL_COMMAS = re.compile(r'(?im)\d,0\d|^[#" ]*x[^,;\t|\n]{0,20}[;\t|][" ]*y[^,;\t|\n]{0,20}$')
# No title has two of these, so a line that does is a header.
_AXIS_NAME = re.compile(r"(?i)pos_[xy]|[xy]_m")
_SPACES_ROUND_COMMAS = re.compile(r" *, *")


class Table(NamedTuple):
    rows: np.ndarray
    names: list[str]  # lower case; empty without a header
    comma_pairs: bool  # every row was like `1,5<TAB>2,5`: four numbers, or two with decimal commas
    flaws: dict[int, str]  # by column, its first cell that is no number

    def columns(self, wanted: Sequence[int]) -> np.ndarray:
        for column, flaw in self.flaws.items():
            if column in wanted:
                raise UserError(flaw)
        return self.rows[:, wanted]


def parse_table(text: str, max_rows: int) -> Table:
    refuse_if("\0" in text, "it is not UTF-8 text; save it as UTF-8")
    rows: list[list[float]] = []
    preamble: list[tuple[int, list[str], bool]] = []
    flaws: dict[int, str] = {}
    comma_pairs = not re.search(r"\d\.\d", text)
    decimal_commas = comma_pairs and bool(_DECIMAL_COMMAS.search(text))
    for number, line in enumerate(text.splitlines(), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise UserError(f"line {number} is longer than {MAX_LINE_LENGTH} characters")
        data, *comment = _COMMENT.split(line.replace("\u2212", "-"), maxsplit=1)
        words, paired = _split(data, decimal_commas)
        values = [_number(word) for word in words]
        if not rows and sum(map(math.isfinite, values)) < max(2, len(words) / 2):
            preamble.append((number, words or _split("".join(comment))[0], bool(words)))
        elif words:
            if rows and len(words) != len(rows[0]):
                raise UserError(
                    f"line {number} has {len(words)} values, and earlier lines have {len(rows[0])}"
                )
            for column, value in enumerate(values):
                if not math.isfinite(value):
                    flaws.setdefault(column, _flaw(number, words[column]))
            rows.append(values)
            comma_pairs &= paired
            if len(rows) > max_rows:
                raise UserError(f"it has more than the limit of {max_rows:,} rows")
    if not rows:
        raise UserError("it is empty" if not text.strip() else "it has no rows of plain numbers")
    return Table(np.array(rows), _header(preamble, len(rows[0])), comma_pairs, flaws)


def _split(line: str, decimal_commas: bool = False) -> tuple[list[str], bool]:
    """A line's words, and whether they came as two pairs joined by commas."""
    marks = [mark for mark in ";\t|" if mark in line.strip()]
    delimiter = max(marks, key=line.strip().count, default=",")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    cells = [_SPACES_ROUND_COMMAS.sub(",", cell.strip()) for cell in cells if cell.strip()]
    paired = not decimal_commas and len(cells) == 2 and all(cell.count(",") == 1 for cell in cells)
    comma = " " if paired or "." in line or any(cell.count(",") > 1 for cell in cells) else "."
    words = []
    for cell in cells:
        parts = cell.replace(",", comma).split()
        is_label = len(cells) > 1 and not paired and cell[0].isalpha()  # which may hold spaces
        words += [cell] if is_label else parts
    return words, paired


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _flaw(line: int, word: str) -> str:
    return f"line {line}: {reprlib.repr(word)} is not a finite number"


def _header(preamble: list[tuple[int, list[str], bool]], columns: int) -> list[str]:
    names: list[str] = []
    for number, words, is_data in preamble:
        others = [word for word in words if not math.isfinite(_number(word))]
        if len(words) == columns == len(others) and "nan" not in map(str.lower, words):
            names = [word.lower() for word in words]
        elif is_data and sum(bool(_AXIS_NAME.fullmatch(word)) for word in words) > 1:
            raise UserError(f"line {number} names {len(words)} columns, and rows have {columns}")
        elif is_data and len(words) == columns:
            raise UserError(_flaw(number, others[0]))  # a damaged first row, rather than a title
        elif is_data and not others and (names or not words[0].isdecimal()):  # nor a row count
            raise UserError(f"line {number} has 1 value, and later lines have {columns}")
    return names
