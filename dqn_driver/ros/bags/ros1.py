"""A ROS 1 bag file, with its messages converted to ROS 2's."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dqn_driver.core.errors import require

RENAMED = {"airsim_ros_pkgs/msg/CarControls": "airsim_interfaces/msg/CarControls"}


@contextmanager
def open_ros1(path: Path) -> Iterator["Ros1File"]:
    require("a ROS 1 bag", "rosbags")
    from rosbags.rosbag1 import Reader

    with Reader(path) as reader:
        yield Ros1File(reader)


class Ros1File:
    def __init__(self, reader: Any) -> None:
        self._reader = reader

    def topics(self) -> dict[str, str]:
        used = (c for c in self._reader.connections if c.msgcount)
        return {_absolute(c.topic): RENAMED.get(c.msgtype, c.msgtype) for c in used}

    def rows(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        types = get_typestore(Stores.ROS2_HUMBLE)
        wanted = [c for c in self._reader.connections if _absolute(c.topic) in topics]
        for connection in wanted:
            defined = get_types_from_msg(connection.msgdef.data, connection.msgtype)
            types.register({name: d for name, d in defined.items() if name not in types.types})
        # With no connections it would give them all.
        for connection, time, data in self._reader.messages(wanted) if wanted else ():
            converted = types.ros1_to_cdr(data, connection.msgtype)
            yield _absolute(connection.topic), time, bytes(converted)


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")
