"""Donkeycar's tubs. They hold no speed, so the throttle is taken for it: 0.4 is 0.4 m/s."""

import json
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dqn_driver.core.files import read_bytes, read_text
from dqn_driver.training.recordings.log import DAMAGED, Log, Row, file_name, folder_in, number

MAX_INDEX_BYTES = 64 * 2**20
DRIVE_LOOP_SECONDS = 0.05


class AnyTub(Log):
    car = {"car": "donkey"}  # noqa: RUF012

    @abstractmethod
    def records(self) -> Iterator[tuple[dict[str, Any], str | bytes]]:
        """Each as JSON, after what is known of it besides."""

    @abstractmethod
    def deleted(self) -> list[int]: ...

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        images = folder_in(self.file.parent, "images")
        try:
            deleted = set(self.deleted())
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise self.refusal("its list of deleted records is damaged") from error
        for known, text in self.records():
            try:
                record = known | json.loads(text)
                if record["_index"] in deleted:
                    left_out["deleted"] += 1
                elif record.get("user/mode", "user") != "user":
                    left_out["steered by its autopilot"] += 1
                else:
                    yield self._row(record, images)
            except KeyError as error:
                left_out[f"with no {error.args[0]}"] += 1
            except (ValueError, TypeError, RecursionError):
                left_out[DAMAGED] += 1

    def _row(self, record: dict[str, Any], images: Path) -> Row:
        stamp = record.get("_timestamp_ms", record.get("milliseconds"))
        return Row(
            number(record["_index"]) * DRIVE_LOOP_SECONDS if stamp is None else number(stamp) / 1e3,
            (images / file_name(record["cam/image_array"]),),
            number(record["user/angle"]),
            number(record["user/throttle"]),
        )


class Tub(AnyTub):
    """Since Donkeycar 4: catalogs with a record on each line."""

    title, index = "a Donkeycar tub (manifest.json)", r"manifest\.json"

    def deleted(self) -> list[int]:
        return self._manifest()["deleted_indexes"]

    def records(self) -> Iterator[tuple[dict[str, Any], str]]:
        for name in self._manifest()["paths"]:
            for line in filter(str.strip, self.lines(self.file.parent / file_name(str(name)))):
                yield {}, line

    def _manifest(self) -> dict[str, Any]:
        lines = read_text(self.file, "tub", MAX_INDEX_BYTES).splitlines()
        if not (found := [line for line in lines if '"paths"' in line]):
            raise self.refusal("it lists no catalogs")
        return json.loads(found[-1])


class OldTub(AnyTub):
    """Before Donkeycar 4: a file for each record."""

    title, index = "an older Donkeycar tub (record_N.json)", r"record_(\d+)\.json"

    def deleted(self) -> list[int]:
        file = self.file.with_name("exclude.json")
        return json.loads(read_text(file, "tub", MAX_INDEX_BYTES)) if file.exists() else []

    def records(self) -> Iterator[tuple[dict[str, Any], bytes]]:
        names = (re.fullmatch(self.index, path.name) for path in self.file.parent.iterdir())
        for index, name in sorted((int(match[1]), match[0]) for match in names if match):
            yield (
                {"_index": index},
                read_bytes(self.file.with_name(name), "record", MAX_INDEX_BYTES),
            )
