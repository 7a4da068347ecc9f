"""Subscribing to a camera of any kind, and decoding its messages."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from dqn_driver.core.errors import UserError
from dqn_driver.policy.settings import MAX_IMAGE_SIDE
from dqn_driver.ros import topics

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
# Each encoding's bytes per pixel, and its order. These need no conversion.
_PLAIN = {
    "rgb8": (3, "rgb"), "bgr8": (3, "bgr"), "rgba8": (4, "rgb"), "bgra8": (4, "bgr"),
    "mono8": (1, "grey"), "8UC1": (1, "grey"), "8UC3": (3, ""), "8UC4": (4, ""),
}  # fmt: skip
_BAYER = {f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")}
# USB cameras send these, and not every cv_bridge converts them.
_YUV = dict.fromkeys(["yuv422", "uyvy"], cv2.COLOR_YUV2RGB_UYVY)
_YUV |= dict.fromkeys(["yuv422_yuy2", "yuyv"], cv2.COLOR_YUV2RGB_YUY2)
_PLANAR = {"nv21": cv2.COLOR_YUV2RGB_NV21, "nv12": cv2.COLOR_YUV2RGB_NV12}
_YUV |= _PLANAR
_bridge = CvBridge()


class MalformedImage(UserError):
    """This message is broken. The next may well be fine."""


def decode(message: Any, colour_order: str = "auto") -> tuple[np.ndarray, str]:
    """The image, and whether it is rgb, bgr or grey. `colour_order` overrides a wrong label."""
    image, order = _decode_raw(message) if hasattr(message, "encoding") else _decompress(message)
    if colour_order != "auto" and order != "grey":
        order = colour_order
    if not order:
        raise UserError(f"{message.encoding} has no colour order; add colour_order:=bgr or rgb")
    return image, order


def _decompress(message: Any) -> tuple[np.ndarray, str]:
    try:  # Jazzy's cv_bridge would keep a PNG's 16 bits
        image = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        image = None
    if image is None:
        raise MalformedImage(f"a compressed image of {len(message.data)} bytes does not decode")
    return image, "bgr" if image.ndim == 3 else "grey"


def _decode_raw(message: Any) -> tuple[np.ndarray, str]:
    encoding, height, width, step = message.encoding, message.height, message.width, message.step
    if encoding and not any(encoding in known for known in (_PLAIN, _BAYER, _YUV)):
        raise UserError(
            f"the encoding {encoding!r} is not 8-bit colour, grey, Bayer, YUV 4:2:2, NV21 or NV12"
        )
    is_planar = encoding in _PLANAR  # its colour follows in half as many rows again
    depth = _PLAIN[encoding][0] if encoding in _PLAIN else 1 + (encoding in _YUV and not is_planar)
    lines = height * 3 // 2 if is_planar else height
    if not (
        encoding and height and 0 < width * depth <= step and len(message.data) == lines * step
    ):
        raise MalformedImage(
            f"a {width}x{height} {encoding} image came with {len(message.data)} bytes, {step} a row"
        )
    if max(height, width) > MAX_IMAGE_SIDE:
        raise UserError(f"a {width}x{height} image is beyond the limit of {MAX_IMAGE_SIDE} a side")
    # cv_bridge ignores `step`, so padded rows would come out sheared.
    rows = np.frombuffer(message.data, np.uint8).reshape(lines, step)[:, : width * depth]
    pixels = rows.reshape(height, width, depth) if depth > 1 else rows
    if encoding in _PLAIN:
        return pixels, _PLAIN[encoding][1]
    try:
        if encoding in _YUV:
            return cv2.cvtColor(pixels, _YUV[encoding]), "rgb"
        shape = {"height": height, "width": width, "step": width, "is_bigendian": 0}
        tight = SimpleNamespace(encoding=encoding, data=pixels.ravel(), **shape)
        return _bridge.imgmsg_to_cv2(tight, "rgb8"), "rgb"
    except (cv2.error, TypeError) as error:
        raise MalformedImage(f"a {width}x{height} {encoding} image does not decode") from error


class ImageInput:
    """Follows the topic's publishers, so that their type and reliability are always matched.

    Best effort would match them all, but loses large images that a reliable link repairs.
    With a depth of 1 only new images count; a deeper queue also takes latched ones.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        callback: Callable[[Any], None],
        depth: int = 1,
        raw: bool = False,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.type_name = ""
        self._node, self._callback, self._depth, self._raw = node, callback, depth, raw
        self._subscription: Any = None
        self._matched: tuple[str, bool, bool] | None = None

    def follow(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        cameras = [info for info in publishers if info.topic_type in IMAGE_TYPES]
        if publishers and not cameras:
            raise UserError(f"{self.topic} carries {publishers[0].topic_type}, not images")
        if not cameras:
            return
        reliable = all(
            info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in cameras
        )
        latched = self._depth > 1 and all(
            info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for info in cameras
        )
        if (wanted := (cameras[-1].topic_type, reliable, latched)) != self._matched:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._matched, self.type_name = wanted, wanted[0]
            qos = topics.latched(self._depth) if latched else QoSProfile(depth=self._depth)
            qos = qos if reliable else topics.best_effort(self._depth)
            self._subscription = self._node.create_subscription(
                IMAGE_TYPES[self.type_name], self.topic, self._callback, qos, raw=self._raw
            )
