"""Between the core's values and standard ROS 2 messages.

Every number is converted here: rclpy sends an int or a NumPy scalar in a float field as 0.0,
or aborts. Bytes go in as `array.array`, which rclpy takes without checking each one.
"""

import math
import struct
from array import array
from dataclasses import fields
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import UInt8MultiArray

from dqn_driver.core.errors import UserError
from dqn_driver.policy.settings import CameraSettings
from dqn_driver.policy.stacker import Stack
from dqn_driver.task.odometry import Fix
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.airsim.axes import swap_vector, to_map, yaw_of

T = TypeVar("T")
# The stamp, and the numbers of a `Stack`. Its view and its frames follow.
STACK_HEADER = struct.Struct("<qqdd")


def stamp_of(message: Any) -> int:
    """In nanoseconds."""
    stamp = message.header.stamp
    return int(stamp.sec * 10**9 + stamp.nanosec)


def stamped(message: T, stamp: int, frame_id: str = "") -> T:
    header = message.header  # type: ignore[attr-defined]
    time: Time = header.stamp
    time.sec, time.nanosec = divmod(stamp, 10**9)
    header.frame_id = frame_id
    return message


def blob_message(data: bytes) -> UInt8MultiArray:
    return UInt8MultiArray(data=array("B", data))


def image_message(image: np.ndarray, stamp: int, frame_id: str, encoding: str = "rgb8") -> Image:
    message = stamped(Image(), stamp, frame_id)
    message.height, message.width, channels = image.shape
    message.encoding = encoding if channels == 3 else "mono8" if image.itemsize == 1 else "32FC1"
    message.step = message.width * channels * image.itemsize
    message.data = array("B", image.tobytes())
    return message


def stack_message(stack: Stack, stamp: int, into: UInt8MultiArray) -> UInt8MultiArray:
    header = STACK_HEADER.pack(stamp, *stack[1:4])
    into.data = array("B", header + stack.view.tobytes() + stack.frames.tobytes())
    return into


def stack_from(message: UInt8MultiArray, settings: CameraSettings) -> tuple[int, Stack]:
    """With its image's stamp."""
    data, start = message.data, STACK_HEADER.size
    stamp, position, received, changed = STACK_HEADER.unpack_from(data)
    view = np.frombuffer(data, np.uint8, settings.view_size, start)
    frames = np.frombuffer(data, settings.frame_dtype, offset=start + len(view))
    return stamp, Stack(
        frames.reshape(-1, *settings.frame_shape), position, received, changed, view
    )


def numbers_message(record: Any, stamp: int, into: JointState | None = None) -> JointState:
    """A dataclass as named numbers, which any plotting tool can show. Arrays become `q/0`, ..."""
    message = stamped(into or JointState(), stamp)
    numbers, sizes = array("d"), []
    for value in vars(record).values():
        is_array = isinstance(value, np.ndarray)
        numbers.extend(value.tolist() if is_array else (float(value),))
        sizes.append(len(value) if is_array else -1)
    message.name, message.position = _names(tuple(vars(record)), tuple(sizes)), numbers
    return message


def numbers_from(message: JointState, kind: type[T]) -> T:
    numbers = message.position
    try:
        return kind(*(convert(numbers[at]) for convert, at in _layout(kind, tuple(message.name))))  # type: ignore[arg-type]
    except (ValueError, IndexError, OverflowError) as error:
        raise UserError(f"a message is no {kind.__name__.lower()} ({error})") from error


@lru_cache(16)
def _names(members: tuple[str, ...], sizes: tuple[int, ...]) -> list[str]:
    names = []
    for member, size in zip(members, sizes, strict=True):
        names += [member] if size < 0 else [f"{member}/{i}" for i in range(size)]
    return names


@lru_cache(16)
def _layout(kind: type, names: tuple[str, ...]) -> list[tuple[Any, int | slice]]:
    layout: list[tuple[Any, int | slice]] = []
    for field in fields(kind):
        if field.type is np.ndarray:
            at = [i for i, name in enumerate(names) if name.startswith(f"{field.name}/")]
            layout.append((np.array, slice(at[0], at[-1] + 1) if at else slice(0)))
        else:
            layout.append((field.type, names.index(field.name)))
    return layout


def fill_odometry(message: Odometry, pose: Pose, speed: float, yaw_rate: float) -> Odometry:
    position, orientation = message.pose.pose.position, message.pose.pose.orientation
    position.x, position.y = float(pose.x), float(pose.y)
    orientation.z, orientation.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
    twist = message.twist.twist
    twist.linear.x, twist.angular.z = float(speed), float(yaw_rate)
    return message


def speed_of(odometry: Odometry) -> float:
    """The same whether the twist is in the body's axes, as in ROS, or the world's, as in AirSim."""
    linear = odometry.twist.twist.linear
    return math.hypot(linear.x, linear.y)


def fix_from(odometry: Odometry, axes: str) -> Fix:
    at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
    pose = to_map(axes, (at.x, at.y, at.z), yaw_of(turn.x, turn.y, turn.z, turn.w))
    height = -swap_vector(axes, at.x, at.y, at.z)[2]
    return Fix(stamp_of(odometry), pose, speed_of(odometry), odometry.twist.twist.linear.z, height)
