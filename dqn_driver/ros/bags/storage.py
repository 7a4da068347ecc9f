"""One MCAP, sqlite3 or ROS 1 file, read as a stream so that memory does not grow with it."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import zstandard
from mcap import records
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader

from dqn_driver.core.errors import UserError
from dqn_driver.ros.bags.ros1 import Ros1File, open_ros1

MCAP_MAGIC = b"\x89MCAP0\r\n"
SQLITE_MAGIC = b"SQLite f"
ROS1_MAGIC = b"#ROSBAG "
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_RECORD_BYTES = 2**29


class Record(NamedTuple):
    topic: str
    time: int  # when the recorder got it, in nanoseconds
    data: bytes


def read_topics(path: Path) -> dict[str, str]:
    """Each topic that has messages, with its type."""
    with _opened(path) as storage:
        if isinstance(storage, Ros1File):
            return storage.topics()
        if isinstance(storage, sqlite3.Connection):
            used = "EXISTS (SELECT 1 FROM messages WHERE topic_id = topics.id)"
            return dict(storage.execute(f"SELECT name, type FROM topics WHERE {used}"))
        summary = SeekingReader(storage).get_summary() if _is_finished(storage) else None
        if summary and summary.statistics and summary.channels:
            counts = summary.statistics.channel_message_counts
            channels = [c for c in summary.channels.values() if counts.get(c.id) and c.schema_id]
            return {c.topic: summary.schemas[c.schema_id].name for c in channels}
        return {topic: kind for topic, kind, _ in _mcap_messages(storage)}


def is_cut_short(path: Path) -> bool:
    with _opened(path) as storage:
        return not (isinstance(storage, sqlite3.Connection | Ros1File) or _is_finished(storage))


def read_records(path: Path, topics: Collection[str]) -> Iterator[Record]:
    with _opened(path) as storage:
        if isinstance(storage, sqlite3.Connection):
            rows: Iterator[Any] = storage.execute(
                "SELECT name, timestamp, data FROM messages CROSS JOIN topics ON topic_id "
                "= topics.id "
                f"WHERE name IN ({','.join('?' * len(topics))}) ORDER BY timestamp, messages.id",
                list(topics),
            )
        elif isinstance(storage, Ros1File):
            rows = storage.rows(topics)
        else:
            rows = ((t, m.log_time, m.data) for t, _, m in _mcap_messages(storage) if t in topics)
        for topic, time, data in rows:
            # rosbag2 can compress each message by itself. CDR never starts with these bytes.
            if data[:4] == ZSTD_MAGIC:
                data = _decompress(data)
            yield Record(topic, time, data)


def _decompress(data: bytes) -> bytes:
    if zstandard.frame_content_size(data) > MAX_RECORD_BYTES:
        raise ValueError(f"a message is larger than {MAX_RECORD_BYTES >> 20} MiB")
    return zstandard.decompress(data, MAX_RECORD_BYTES)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            if file.read(4) == ZSTD_MAGIC:
                packed, file = file, stack.enter_context(tempfile.NamedTemporaryFile())
                packed.seek(0)
                shutil.copyfileobj(zstandard.ZstdDecompressor().stream_reader(packed), file)
            file.seek(0)
            magic = file.read(8)
            if magic == SQLITE_MAGIC:
                # A killed recorder's last messages are in the write-ahead log, which this would
                # skip.
                flag = "mode=ro" if Path(f"{file.name}-wal").exists() else "immutable=1"
                uri = f"{Path(file.name).absolute().as_uri()}?{flag}"
                yield stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
            elif magic == MCAP_MAGIC:
                yield file
            elif magic == ROS1_MAGIC:
                yield stack.enter_context(open_ros1(Path(file.name)))
            else:
                what = "neither MCAP nor sqlite3, nor a ROS 1 bag" if magic else "empty"
                raise UserError(f"bag file {path} is {what}")
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"cannot read bag file {path}: {error.strerror or error}") from error
    except Exception as error:  # the libraries raise a dozen kinds for damaged bytes
        raise UserError(f"bag file {path} is corrupt ({type(error).__name__}: {error})") from error


def _is_finished(file: IO[bytes]) -> bool:
    size = file.seek(-len(MCAP_MAGIC), os.SEEK_END)
    finished = size > 0 and file.read() == MCAP_MAGIC
    file.seek(0)
    return finished


def _mcap_messages(file: IO[bytes]) -> Iterator[tuple[str, str, records.Message]]:
    """Topic, type and message. It needs no index, so a killed recorder's file reads to its end."""
    finished, types = _is_finished(file), {0: ""}
    channels: dict[int, tuple[str, str]] = {}
    try:
        for record in StreamReader(
            file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES
        ).records:
            if isinstance(record, records.Message):
                yield (*channels[record.channel_id], record)
            elif isinstance(record, records.Schema):
                types[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = (record.topic, types[record.schema_id])
            elif isinstance(record, records.DataEnd):
                return
    except Exception:
        # Only the very end of an unfinished file may be broken.
        if finished or file.read(1):
            raise
