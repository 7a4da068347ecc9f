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

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import write_atomically
from dqn_driver.ros import topics
from dqn_driver.ros.bags.definitions import definition_of
from dqn_driver.ros.bags.writer import BagWriter
from dqn_driver.ros.commands import interface
from dqn_driver.ros.images import ImageInput
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.training.run_directory import RunDirectory

FLUSH_SECONDS = 0.25
QUIET_SECONDS = 0.2
LONGEST_DRAIN_SECONDS = 2.0
# Messages that may wait for a slow disk. Beyond that the oldest are lost.
BACKLOG = 2000
IMAGE_BACKLOG = 60
BLOB = "std_msgs/msg/UInt8MultiArray"
NUMBERS = "sensor_msgs/msg/JointState"


class RecorderNode(DriverNode):
    def start(self) -> None:
        config = self.config
        self._writer: BagWriter | None = None
        self._heard_at = 0.0
        self._policy_is_up = config.trains
        if not (bag := self._claim_folder()):
            return
        self._writer = BagWriter(bag)
        self.get_logger().info(f"Recording to {bag}")
        backlog, from_vehicle = self.qos.ours(BACKLOG), self.qos.vehicles(BACKLOG)
        self._record(config.odom_topic, "nav_msgs/msg/Odometry", from_vehicle)
        self._record(config.command_topic, self.vehicle.command.type_name, from_vehicle)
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
            IMAGE_BACKLOG * self.clock.image_depth,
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
        if not config.trains:
            directory.claim(resume=False)
            write_atomically(directory.config, config.text())
        while not directory.config.exists():  # the trainer makes the folder
            if self.interrupted():
                return None
            time.sleep(0.05)
        return directory.next_bag()

    def _record(self, topic: str, kind: str, qos: QoSProfile) -> None:
        source = self.own(topic) if topic == topics.DECISION else topic
        self.create_subscription(
            interface(kind), source, partial(self._write, topic, kind), qos, raw=True
        )

    def _on_image(self, data: bytes) -> None:
        self._write(self.config.image_topic, self._camera.type_name, data)

    def _write(self, topic: str, kind: str, data: bytes) -> None:
        name = self.resolve_topic_name(topic)
        if self.vehicle.is_own:  # its namespace is made up anew for each run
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
