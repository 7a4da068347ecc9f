"""Decodes, crops, shrinks and stacks frames at the policy's period."""

import time
from collections import Counter, deque
from typing import Any

import numpy as np
from std_msgs.msg import Bool, String

from dqn_driver.core.errors import UserError
from dqn_driver.policy.preprocess import shrink, view_of
from dqn_driver.policy.scene import flaw_in
from dqn_driver.ros import topics
from dqn_driver.ros.images import ImageInput, MalformedImage, decode
from dqn_driver.ros.messages import stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.debug_view import DebugView
from dqn_driver.ros.nodes.sampling import episode_sampler
from dqn_driver.ros.nodes.stacks import StackPublisher
from dqn_driver.task.gate import LASTING_FAULTS, MARGIN_SECONDS
from dqn_driver.task.rates import Lateness, Rate

WATCH_SECONDS = 0.05
REFUSALS_ALLOWED = 3
FLAWED_FRAMES = 2
OLDEST_SECONDS = 0.5
START_UP_SECONDS = 3.0
RECORDER_PATIENCE = 10.0


class CameraNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._sampler, self._stacks = episode_sampler(self), StackPublisher(self)
        self._counts: Counter[str] = Counter()
        self._arrivals: deque[float] = deque(maxlen=30)
        self._received = self._changed = time.monotonic()
        self._sample, self._rate, self._lateness, self._age = b"", Rate(), Lateness(), 0.0
        self._flaws: deque[tuple[str, str] | None] = deque([None], maxlen=FLAWED_FRAMES)
        self._uninspected: tuple[np.ndarray, int, float] | None = None
        self._trouble: tuple[str, str] | None = None
        self._diagnostics = self.diagnose(self._figures)
        self._view = DebugView(self)
        self._faults = self.create_publisher(
            String, self.own(topics.CAMERA_FAULT), topics.latched()
        )
        self._input = ImageInput(self, config.image_topic, self._on_image, self.clock.image_depth)
        self.every(WATCH_SECONDS, self._watch)
        # A recording that starts with the first frame can be replayed exactly.
        self._may_start_at = self._received + (RECORDER_PATIENCE if config.record else 0)
        if config.record:
            self.create_subscription(Bool, topics.RECORDING, self._on_recording, topics.latched())

    def _on_recording(self, _: Bool) -> None:
        self._may_start_at = 0.0

    def _on_image(self, message: Any) -> None:
        now, stamp = time.monotonic(), stamp_of(message) or self.get_clock().now().nanoseconds
        self._arrivals.append(now)
        self._rate.add(now)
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
        position, view = self._sampler.take(stamp), view_of(self.config, image, order)
        stack = self._stacks.publish(frame, stamp, position, self._changed, now, view)
        self._view.saw(stamp, image, order, stack)
        self._sample, self._trouble = sample, None
        self._counts["frames"] += 1
        self._uninspected = (image, stamp, now) if self.vehicle.is_real else None

    def _inspect(self, image: np.ndarray, stamp: int, received: float) -> None:
        """On the timer, so that it takes no core from the frame's command."""
        came = self.get_clock().now().nanoseconds / 1e9 - (time.monotonic() - received)
        age = self._lateness.of(stamp / 1e9, came)
        late = (
            "camera_late",
            "its frames are old when they come; check its queue, and that the clocks agree",
        )
        self._flaws.append(
            late if age > max(OLDEST_SECONDS, self.config.watchdog) else flaw_in(image)
        )
        self._age = age

    def _reject(self, error: UserError) -> None:
        self._trouble = ("camera_malformed", str(error))
        self._counts["malformed_frames"] += 1
        self._counts["refused"] += not isinstance(error, MalformedImage)
        if not self.clock.coasts or (
            self._counts["refused"] >= REFUSALS_ALLOWED and not self._counts["frames"]
        ):
            raise UserError(f"the camera on {self.config.image_topic} will not do: {error}")

    def _watch(self) -> None:
        if self._uninspected:
            self._inspect(*self._uninspected)
            self._uninspected = None
        now = time.monotonic()
        # Sooner than the safety node's stop, so that it can name the camera as the cause.
        patience = self.clock.patience - MARGIN_SECONDS - WATCH_SECONDS
        fault = (all(self._flaws) and self._flaws[-1]) or ("", "")
        if now - self._received > patience or not self._counts["frames"]:
            if now >= self._may_start_at:
                self._input.follow()
            arriving = self._arrivals and now - self._arrivals[-1] < patience
            silent = ("camera_silent", topics.silence_advice(self, self.config.image_topic))
            fault = self._trouble if arriving and self._trouble else silent
        slowness = self._rate.complaint(patience + WATCH_SECONDS)
        if slowness and now - self._arrivals[-1] < 2 * self._rate.interval:
            fault = ("camera_slow", f"{slowness}; speed it up, or raise watchdog")
        if fault[0] != self._diagnostics.problem:
            self._faults.publish(String(data=fault[0]))
        self._diagnostics.set_problem(*fault)
        is_loading = self.vehicle.is_own and self.session and not self._counts["frames"]
        is_overdue = now - self._received > START_UP_SECONDS and not is_loading
        if fault[0] in LASTING_FAULTS or (fault[0] and is_overdue):
            self.get_logger().warning(fault[1], throttle_duration_sec=10)

    def _figures(self) -> dict[str, object]:
        now, arrivals = time.monotonic(), self._arrivals
        return {
            "frame_rate_hz": (len(arrivals) - 1) / (now - arrivals[0])
            if len(arrivals) > 1
            else 0.0,
            "frame_age_s": now - self._received + self._age,
            **{
                name: self._counts[name]
                for name in ("frames", "dropped_frames", "malformed_frames")
            },
        }


def _fingerprint(image: np.ndarray) -> bytes:
    """A few whole rows: sensor noise shows in them, where shrinking would average it away."""
    return image[:: max(1, len(image) // 12)].tobytes()


NODE = CameraNode
