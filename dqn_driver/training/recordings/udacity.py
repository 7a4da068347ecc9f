"""The log of Udacity's self-driving car simulator."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timezone

from dqn_driver.training.recordings.log import DAMAGED, Log, Row, file_name, folder_in, number

COLUMNS = ["center", "left", "right", "steering", "throttle", "brake", "speed"]
MILES_AN_HOUR = 0.44704
UNTIMED_ROW_SECONDS = 0.1
_IMAGE = re.compile(r"(?i).*\.(jpe?g|png)")
_TIME = re.compile(r"\d{4}(_\d\d){5}_\d{3}")


class UdacityLog(Log):
    title, index = "a Udacity log (driving_log.csv)", r"driving_log\.csv"
    car = {"steering_limit": 0.436}  # noqa: RUF012
    recoveries = (0.15, -0.15)

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        images, columns, count = folder_in(self.file.parent, "img"), COLUMNS, 0
        for cells in self.cells():
            if not any(map(_IMAGE.fullmatch, cells)):  # a title, or a header
                columns = self._named(cells) or columns
                left_out[DAMAGED] += bool(count and not self._named(cells))
                continue
            if len(cells) > len(columns):
                raise self.refusal(
                    f"a row has {len(cells)} values, not {len(columns)}. If its numbers have "
                    "decimal commas, change those to points"
                )
            row, count = dict(zip(columns, cells, strict=False)), count + 1
            try:
                yield Row(
                    _seconds_in(row["center"]) or count * UNTIMED_ROW_SECONDS,
                    tuple(images / file_name(row.get(name, "")) for name in COLUMNS[:3]),
                    number(row["steering"]),
                    number(row["speed"]) * MILES_AN_HOUR,
                )
            except (KeyError, ValueError):
                left_out[DAMAGED] += 1

    def _named(self, cells: list[str]) -> list[str]:
        words = [cell.lower().replace("centre", "center") for cell in cells]
        names = [next((name for name in COLUMNS if name in word), "") for word in words]
        if len(set(names) - {""}) < 3:
            return []
        if missing := {"center", "steering", "speed"} - set(names):
            raise self.refusal(f"its header names no {' or '.join(sorted(missing))}")
        return names


def _seconds_in(path: str) -> float | None:
    if not (match := _TIME.search(file_name(path))):
        return None
    time = datetime.strptime(match[0], "%Y_%m_%d_%H_%M_%S_%f")
    return time.replace(tzinfo=timezone.utc).timestamp()
