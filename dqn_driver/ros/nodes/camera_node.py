"""Decodes, crops, shrinks and stacks frames at the policy's period."""

import time
from collections import Counter, deque
from typing import Any

import numpy as np
from std_msgs.msg import Bool, String

from dqn_driver.core.errors import UserError
from dqn_driver.policy.preprocess import shrink
from dqn_driver.ros import topics
from dqn_driver.ros.images import ImageInput, MalformedImage, decode
from dqn_driver.ros.messages import stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.debug_view import DebugView
from dqn_driver.ros.nodes.sampling import episode_sampler
from dqn_driver.ros.nodes.stacks import StackPublisher
from dqn_driver.task.gate import MARGIN_SECONDS

WATCH_SECONDS = 0.05
REFUSALS_ALLOWED = 3
START_UP_SECONDS = 3.0
RECORDER_PATIENCE = 10.0


class CameraNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._sampler, self._stacks = episode_sampler(self), StackPublisher(self)
        self._counts: Counter[str] = Counter()
        self._arrivals: deque[float] = deque(maxlen=30)
        self._received = self._changed = time.monotonic()
        self._sample = b""
        self._trouble: tuple[str, str] | None = None
        self._diagnostics = self.diagnose(self._figures)
        self._view = DebugView(self)
        self._faults = self.create_publisher(String, topics.CAMERA_FAULT, topics.latched())
        self._input = ImageInput(self, config.image_topic, self._on_image, self.clock.image_depth)
        self.every(WATCH_SECONDS, self._watch)
        # A recording that starts with the first frame can be replayed exactly.
        self._may_start_at = self._received + (RECORDER_PATIENCE if config.record else 0)
        if config.record:
            self.create_subscription(Bool, topics.RECORDING, self._on_recording, topics.latched())

    def _on_recording(self, _: Bool) -> None:
        self._may_start_at = 0.0

    def _on_image(self, message: Any) -> None:
        now, stamp = time.monotonic(), stamp_of(message)
        self._arrivals.append(now)
        if not self._sampler.wants(stamp):
            self._counts["dropped_frames"] += 1
            self._trouble = self._trouble or ("camera_frozen", "its stamps do not advance")
            return
        try:
            image, order = decode(message, self.config.colour_order)
            frame = shrink(self.config, image, order)
        except UserError as error:
            self._reject(error)
            return
        sample = _fingerprint(image)
        self._received, self._changed = now, now if sample != self._sample else self._changed
        stack = self._stacks.publish(frame, stamp, self._sampler.take(stamp), self._changed, now)
        self._view.saw(stamp, image, order, stack)
        self._sample, self._trouble = sample, None
        self._counts["frames"] += 1

    def _reject(self, error: UserError) -> None:
        self._trouble = ("camera_malformed", str(error))
        self._counts["malformed_frames"] += 1
        self._counts["refused"] += not isinstance(error, MalformedImage)
        if not self.clock.coasts or (
            self._counts["refused"] >= REFUSALS_ALLOWED and not self._counts["frames"]
        ):
            raise UserError(f"the camera on {self.config.image_topic} will not do: {error}")

    def _watch(self) -> None:
        now = time.monotonic()
        # Sooner than the safety node's stop, so that it can name the camera as the cause.
        patience = self.clock.patience - MARGIN_SECONDS - WATCH_SECONDS
        fault = ("", "")
        if now - self._received > patience or not self._counts["frames"]:
            if now >= self._may_start_at:
                self._input.follow()
            arriving = self._arrivals and now - self._arrivals[-1] < patience
            silent = ("camera_silent", topics.silence_advice(self, self.config.image_topic))
            fault = self._trouble if arriving and self._trouble else silent
        if fault[0] != self._diagnostics.problem:
            self._faults.publish(String(data=fault[0]))
        self._diagnostics.set_problem(*fault)
        if fault[0] and now - self._received > max(START_UP_SECONDS, patience):
            self.get_logger().warning(fault[1], throttle_duration_sec=10)

    def _figures(self) -> dict[str, object]:
        now, arrivals = time.monotonic(), self._arrivals
        return {
            "frame_rate_hz": (len(arrivals) - 1) / (now - arrivals[0])
            if len(arrivals) > 1
            else 0.0,
            "frame_age_s": now - self._received,
            **{
                name: self._counts[name]
                for name in ("frames", "dropped_frames", "malformed_frames")
            },
        }


def _fingerprint(image: np.ndarray) -> bytes:
    """A few whole rows: sensor noise shows in them, where shrinking would average it away."""
    return image[:: max(1, len(image) // 12)].tobytes()


NODE = CameraNode
