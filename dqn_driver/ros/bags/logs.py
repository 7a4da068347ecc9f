"""Another program's log, as the messages that a bag of the same drive would have."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_bytes
from dqn_driver.ros.bags.recording import Entry, Recording
from dqn_driver.ros.messages import fill_odometry, stamped
from dqn_driver.task.actions import Command, Controls
from dqn_driver.task.person import STANDING
from dqn_driver.training.recordings.log import Log, Row
from dqn_driver.vehicles.commands import CommandMessage

CAMERA, COMMAND, ODOMETRY = "/camera", "/command", "/odom"
MAX_IMAGE_BYTES = 128 * 2**20
# Where a log's clock goes back or leaps, as between two sessions, this many seconds are put in.
PAUSE, LEAP = 10.0, 3600.0


class LoggedCommand(CommandMessage):
    type_name = "a logged command"

    def read(self, message: Row) -> Command:
        speed = message.speed if message.speed > STANDING else 0.0
        return Command(Controls(message.steering, 0.0, 0.0), speed)

    def car_spanning(self, steering: Any) -> dict[str, float]:
        if super().car_spanning(steering):
            raise UserError("this log's steering goes far beyond -1 to 1; is it in degrees?")
        return {}


class LogRecording(Recording):
    def __init__(self, log: Log) -> None:
        super().__init__(log.file if log.file.suffix.lower() == ".csv" else log.file.parent)
        self._log, self.car = log, log.car
        self.topics = {CAMERA: "sensor_msgs/msg/CompressedImage", COMMAND: LoggedCommand.type_name}
        self.topics |= {ODOMETRY: "nav_msgs/msg/Odometry"} if log.has_poses else {}
        self.side_cameras = {f"/side{i}": turn for i, turn in enumerate(log.recoveries)}

    def messages(self, topics: Collection[str], left_out: Counter[str]) -> Iterator[Entry]:
        seconds, last = PAUSE, None
        for row in self._log.rows(left_out):
            passed = 0.0 if last is None else row.seconds - last
            seconds, last = seconds + (passed if 0 <= passed < LEAP else PAUSE), row.seconds
            time = round(seconds * 1e6) * 1000
            for topic, image in zip([CAMERA, *self.side_cameras], row.images, strict=True):
                if topic in topics:
                    yield topic, time, stamped(_picture(image), time)
            if COMMAND in topics:
                yield COMMAND, time, row
            if ODOMETRY in topics and row.pose:
                odometry = fill_odometry(Odometry(), row.pose, row.speed, 0.0)
                yield ODOMETRY, time, stamped(odometry, time)


def _picture(path: Path) -> CompressedImage:
    """Empty if the file cannot be read, so that it is counted with the frames."""
    try:
        return CompressedImage(data=array("B", read_bytes(path, "image", MAX_IMAGE_BYTES)))
    except (UserError, ValueError):
        return CompressedImage()
