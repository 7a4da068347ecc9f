"""Finding the recordings that `bag:=` names, and opening each with its own reader."""

import os
import re
from pathlib import Path

from dqn_driver.core.errors import UserError
from dqn_driver.ros.bags.bag import SUFFIXES, Bag
from dqn_driver.ros.bags.logs import LogRecording
from dqn_driver.ros.bags.recording import Recording
from dqn_driver.training.recordings.airsim_log import AirSimLog
from dqn_driver.training.recordings.log import Log
from dqn_driver.training.recordings.tubs import OldTub, Tub
from dqn_driver.training.recordings.udacity import UdacityLog
from dqn_driver.training.run_directory import RunDirectory

LOGS: tuple[type[Log], ...] = (Tub, OldTub, UdacityLog, AirSimLog)
READ = ", ".join(["a ROS 2 bag (.mcap or .db3)", "a ROS 1 bag (.bag)", *(k.title for k in LOGS)])


def bag_paths(setting: str) -> list[Path]:
    """`bag:=A,B` names several, and a run directory or a folder of recordings all of its own."""
    whole = Path(setting).expanduser()
    names = [str(whole)] if os.path.exists(whole) else setting.strip("[]").split(",")  # noqa: PTH110
    paths = [Path(name.strip(" '\"")).expanduser().absolute() for name in names if name.strip()]
    return [bag for path in paths for bag in RunDirectory(path).bags() or _within(path) or [path]]


def open_recording(path: Path) -> Recording:
    if not path.exists():
        raise UserError(f"there is no bag at {path}")
    if not (path.is_file() or _holds_recording(path)):
        raise UserError(f"{path} holds no recording. These are read: {READ}")
    for file in _files_at(path):
        if kind := _log_type(file.name):
            return LogRecording(kind(file))
    if path.suffix.lower() == ".csv":  # renamed
        return LogRecording(UdacityLog(path))
    return Bag(path)


def _within(path: Path) -> list[Path]:
    if not path.is_dir() or _holds_recording(path):
        return []
    return sorted(child for child in _files_at(path) if child.is_dir() and _holds_recording(child))


def _holds_recording(folder: Path) -> bool:
    names = (file.name.lower() for file in _files_at(folder))
    return any(name.endswith((*SUFFIXES, "metadata.yaml")) or _log_type(name) for name in names)


def _log_type(name: str) -> type[Log] | None:
    return next((kind for kind in LOGS if re.fullmatch(kind.index, name.lower())), None)


def _files_at(path: Path) -> list[Path]:
    try:
        return list(path.iterdir()) if path.is_dir() else [path]
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
