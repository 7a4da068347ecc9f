"""A bag: a rosbag2 folder, split or not, or one bare file. metadata.yaml is never needed."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from dqn_driver.core.errors import UserError
from dqn_driver.ros.bags.storage import Record, is_cut_short, read_records, read_topics
from dqn_driver.training.run_directory import RunDirectory

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def bag_paths(setting: str) -> list[Path]:
    """`bag:=A,B` names several, and a run directory all of its own."""
    whole = Path(setting).expanduser()
    names = [str(whole)] if os.path.exists(whole) else setting.strip("[]").split(",")  # noqa: PTH110
    paths = [Path(name.strip(" '\"")).expanduser().absolute() for name in names if name.strip()]
    return [bag for path in paths for bag in RunDirectory(path).bags() or [path]]


class Bag:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise UserError(f"there is no bag at {path}")
        self.path = path.parent if path.name == "metadata.yaml" else path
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

    def own(self, name: str) -> str | None:
        """One of this package's topics, under whatever namespace it had."""
        matches = [topic for topic in self.topics if topic.endswith(f"/{name}")]
        return matches[0] if len(matches) == 1 else None

    def choose(
        self, what: str, types: Collection[str], setting: str, wanted: str | None
    ) -> str | None:
        """The topic that `wanted` names, or else the only one of those types, if there is any."""
        fitting = [topic for topic, kind in self.topics.items() if kind in types]
        if wanted:
            named = [topic for topic in fitting if topic == "/" + wanted.lstrip("/")]
            if not named:
                raise self.lacks(f"{what} topic {wanted}")
            return named[0]
        fitting = [topic for topic in fitting if "/dqn/" not in topic]
        if len(fitting) > 1:
            listed = ", ".join(sorted(fitting))
            raise UserError(
                f"bag {self.path} has several {what} topics; choose with {setting}:= from {listed}"
            )
        return fitting[0] if fitting else None

    def lacks(self, what: str) -> UserError:
        listed = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self.topics.items()))
        return UserError(f"bag {self.path} has no {what}; it has {listed}")


def _files_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if file.name.lower().endswith(SUFFIXES)]
    # A recorder killed while splitting leaves an empty file, or a half-compressed twin.
    files = [
        f
        for f in files
        if f.stat().st_size and not (f.suffix == ".zstd" and f.with_suffix("") in files)
    ]
    if not files:
        raise UserError(f"bag {folder} is empty: it has no .mcap or .db3 file with anything in it")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))
