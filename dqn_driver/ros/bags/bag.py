"""Bags: a rosbag2 folder, split or not, or one bare file. metadata.yaml is never needed."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from rclpy.serialization import deserialize_message

from dqn_driver.core.errors import UserError
from dqn_driver.ros.bags.recording import Entry, Recording
from dqn_driver.ros.bags.storage import Record, is_cut_short, read_records, read_topics
from dqn_driver.ros.commands import interface

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag")


class Bag(Recording):
    def __init__(self, path: Path) -> None:
        super().__init__(path.parent if path.name == "metadata.yaml" else path)
        self._files = _files_in(self.path) if self.path.is_dir() else [path]
        self.topics = {
            name: kind for file in self._files for name, kind in read_topics(file).items()
        }
        self.cut_short = list(filter(is_cut_short, self._files))
        if not self.topics:
            raise UserError(f"bag {path} is empty: it has no messages")

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for file in self._files:
            yield from read_records(file, topics)

    def messages(self, topics: Collection[str], left_out: Counter[str]) -> Iterator[Entry]:
        classes = {topic: interface(self.topics[topic]) for topic in topics}
        for topic, time, data in self.records(classes):
            try:
                yield topic, time, deserialize_message(data, classes[topic])
            except (RuntimeError, MemoryError, UnicodeError) as error:
                raise UserError(
                    f"bag {self.path} is corrupt: a message on {topic} does not parse"
                ) from error


def _files_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if file.name.lower().endswith(SUFFIXES)]
    # A recorder killed while splitting leaves an empty file, or a half-compressed twin.
    files = [
        f
        for f in files
        if f.stat().st_size and not (f.suffix == ".zstd" and f.with_suffix("") in files)
    ]
    if not files:
        raise UserError(f"bag {folder} is empty: no .mcap, .db3 or .bag file has anything in it")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))
