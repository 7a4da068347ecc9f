"""Writes the run's topics to RUN_DIR/bag. Its own process, so the disk never holds up a command."""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from std_msgs.msg import Bool, UInt8MultiArray

from dqn_driver.bags.writer import BagWriter
from dqn_driver.config.loading import config_text
from dqn_driver.config.run import RunSettings, WiringSettings
from dqn_driver.errors import UserError
from dqn_driver.files import write_atomically
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.commands import COMMAND_TYPES, interface
from dqn_driver.nodes.definitions import definition_of
from dqn_driver.nodes.images import ImageInput
from dqn_driver.running.run_directory import RunDirectory

FLUSH_SECONDS = 0.25
QUIET_SECONDS = 0.2
LONGEST_DRAIN_SECONDS = 2.0
# Messages that may wait for a slow disk. Beyond that the oldest are lost.
BACKLOG = 2000
IMAGE_BACKLOG = 60
BLOB = "std_msgs/msg/UInt8MultiArray"
NUMBERS = "sensor_msgs/msg/JointState"


class RecorderNode(DriverNode):
    SECTIONS = (RunSettings, WiringSettings)

    def start(self) -> None:
        config = self.config
        self._writer: BagWriter | None = None
        self._heard_at = 0.0
        self._policy_is_up = config.mode == "train"
        if not (bag := self._claim_folder()):
            return
        self._writer = BagWriter(bag)
        self.get_logger().info(f"Recording to {bag}")
        backlog = topics.latched(BACKLOG) if config.lockstep else QoSProfile(depth=BACKLOG)
        from_vehicle = backlog if config.lockstep else topics.best_effort(BACKLOG)
        self._record(config.odom_topic, "nav_msgs/msg/Odometry", from_vehicle)
        self._record(config.command_topic, COMMAND_TYPES[config.vehicle], from_vehicle)
        self._record(topics.DECISION, NUMBERS, backlog)
        self._record(topics.OUTCOME, NUMBERS, backlog)
        self._record(
            topics.DIAGNOSTICS, "diagnostic_msgs/msg/DiagnosticArray", QoSProfile(depth=100)
        )
        for topic in (topics.TRANSITIONS, topics.WEIGHTS, topics.POLICY):
            self._record(topic, BLOB, topics.latched(BACKLOG))
        self._camera = ImageInput(
            self,
            config.image_topic,
            self._on_image,
            BACKLOG if config.lockstep else IMAGE_BACKLOG,
            raw=True,
        )
        self._ready = self.create_publisher(Bool, topics.RECORDING, topics.latched())
        self._announced = False
        self.every(FLUSH_SECONDS, self._tick)

    def close(self) -> None:
        deadline, self._heard_at = time.monotonic() + LONGEST_DRAIN_SECONDS, time.monotonic()
        while time.monotonic() < min(deadline, self._heard_at + QUIET_SECONDS):
            self.executor.spin_once(0.02)
        self._attempt(lambda writer: writer.close())

    def _claim_folder(self) -> Path | None:
        config = self.config
        directory = RunDirectory.named_or_new(config.run_dir)
        if config.mode != "train":
            directory.claim(resume=False)
            write_atomically(directory.config, config_text(config))
        while not directory.config.exists():  # the trainer makes the folder
            if self.interrupted():
                return None
            time.sleep(0.05)
        return directory.next_bag()

    def _record(self, topic: str, kind: str, qos: QoSProfile) -> None:
        self.create_subscription(
            interface(kind), topic, partial(self._write, topic, kind), qos, raw=True
        )

    def _on_image(self, data: bytes) -> None:
        self._write(self.config.image_topic, self._camera.type_name, data)

    def _write(self, topic: str, kind: str, data: bytes) -> None:
        name = self.resolve_topic_name(topic)
        if self.config.vehicle == "sim":  # its namespace is made up anew for each run
            name = "/" + topic.lstrip("/")
        if topic == topics.DECISION or topic == topics.TRANSITIONS:
            self._heard_at = time.monotonic()

        def write(writer: BagWriter) -> None:
            if name not in writer:
                writer.add_topic(name, kind, definition_of(kind))
            writer.write(name, time.time_ns(), data)
            if topic == topics.POLICY and not self._policy_is_up:
                suffix = ".onnx" if self.config.policy.lower().endswith(".onnx") else ".safetensors"
                policy = deserialize_message(data, UInt8MultiArray).data.tobytes()
                write_atomically(writer.folder / f"policy{suffix}", policy)
                self._policy_is_up = True

        self._attempt(write)

    def _tick(self) -> None:
        with contextlib.suppress(UserError):  # the camera node reports a wrong type
            self._camera.follow()
        if self._camera.type_name and self._policy_is_up and not self._announced:
            self._announced = True
            self._ready.publish(Bool(data=True))
        self._attempt(lambda writer: writer.flush())

    def _attempt(self, action: Callable[[BagWriter], Any]) -> None:
        try:
            if self._writer:
                action(self._writer)
        except (OSError, UserError) as error:
            self._writer = None
            self.get_logger().error(f"Recording has stopped, and the run goes on: {error}")


NODE = RecorderNode
