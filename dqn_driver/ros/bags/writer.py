"""Writing a rosbag2 folder with MCAP storage."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import CompressionType, Writer

from dqn_driver.core.files import write_atomically

# The newest that Humble can parse.
METADATA_VERSION = 8


class BagWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self._name = f"{folder.name}_0.mcap"
        self._file = (folder / self._name).open("wb")
        self._writer = Writer(self._file, chunk_size=4 * 2**20, compression=CompressionType.NONE)
        self._writer.start(profile="ros2", library="dqn_driver")
        self._channels: dict[str, tuple[int, str]] = {}
        self._counts: Counter[str] = Counter()
        self._first = self._last = 0

    def __contains__(self, topic: str) -> bool:
        return topic in self._channels

    def add_topic(self, topic: str, kind: str, definition: str) -> None:
        schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
        channel = self._writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})
        self._channels[topic] = (channel, kind)

    def write(self, topic: str, time: int, data: bytes) -> None:
        self._writer.add_message(self._channels[topic][0], time, data, time)
        self._counts[topic] += 1
        self._first, self._last = min(self._first or time, time), max(self._last, time)

    def flush(self) -> None:
        """What has been written so far now survives this process being killed."""
        self._writer.flush()

    def close(self) -> None:
        with self._file:
            self._writer.finish()
        document = {"rosbag2_bagfile_information": self._metadata()}
        write_atomically(self.folder / "metadata.yaml", yaml.safe_dump(document, sort_keys=False))

    def _metadata(self) -> dict[str, Any]:
        def span() -> dict[str, Any]:  # made twice, or YAML would write an alias
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first},
                "duration": {"nanoseconds": self._last - self._first},
                "message_count": self._counts.total(),
            }

        plain = {
            "serialization_format": "cdr",
            "offered_qos_profiles": "",
            "type_description_hash": "",
        }
        return {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            **span(),
            "topics_with_message_count": [
                {
                    "topic_metadata": {"name": topic, "type": kind, **plain},
                    "message_count": self._counts[topic],
                }
                for topic, (_, kind) in self._channels.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **span()}],
            "custom_data": {"dqn_driver_bag_version": "2"},
            "ros_distro": "",
        }
