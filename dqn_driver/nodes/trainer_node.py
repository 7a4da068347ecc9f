"""Learns from transitions, and republishes the weights."""

import time
from typing import Any

from rclpy.duration import Duration
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.config import Config
from dqn_driver.config.learning import (
    ExplorationSettings,
    FamilySettings,
    LearnerSettings,
    ShapingSettings,
    ValidationSettings,
)
from dqn_driver.config.policy import PolicySettings
from dqn_driver.config.run import FleetSettings, RunSettings
from dqn_driver.config.task import TaskSettings
from dqn_driver.errors import UserError
from dqn_driver.learning.run import TrainingRun
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import blob_message
from dqn_driver.running.announcement import Announcement
from dqn_driver.running.preflight import resolve_training
from dqn_driver.running.process import claim_on_this_host
from dqn_driver.running.resuming import locate_run
from dqn_driver.running.run_directory import RunDirectory

STARTED_NOTE = "trainer_started"
# Waiting steps come first, but never hold up learning for longer than this.
LONGEST_INGEST_SECONDS = 0.05
# With no timeout, rclpy spends a second spin on finding that its last wait is used up.
SPINS_PER_MESSAGE = 2


class TrainerNode(DriverNode):
    SECTIONS = (
        RunSettings,
        FleetSettings,
        TaskSettings,
        PolicySettings,
        LearnerSettings,
        FamilySettings,
        ExplorationSettings,
        ShapingSettings,
        ValidationSettings,
    )

    def resolve(self, values: dict[str, Any]) -> Config:
        if self.session and self.session.read_note(STARTED_NOTE):  # this is a restart
            values = values | {"resume": RunDirectory(values["run_dir"]).config.exists()}
        return resolve_training(locate_run(values))

    def start(self) -> None:
        config = self.config
        if config.trainer_namespace and not claim_on_this_host(config.trainer_namespace):
            raise UserError(f"another trainer has {config.trainer_namespace}; choose a namespace:=")
        if self.session:
            self.session.leave_note(STARTED_NOTE, "yes")
        qos = topics.weights(config)
        weights = self.create_publisher(UInt8MultiArray, topics.WEIGHTS, qos)
        self._run = TrainingRun(
            config, lambda data: weights.publish(blob_message(data)), self.interrupted
        )
        self._quiet_spins, self._worked_at = 0, 0.0
        self._announcement = Announcement.of(config)
        self._announcer = self.create_publisher(String, topics.RUN, topics.latched())
        self._announce()
        if config.bag:
            from dqn_driver.nodes.bag_steps import recorded_steps

            self._run.study(recorded_steps(config))
        self.create_subscription(
            UInt8MultiArray, topics.TRANSITIONS, self._on_transitions, topics.transitions()
        )
        for _ in range(qos.depth):
            self._run.publish_weights()

    def work(self) -> bool:
        self._quiet_spins += 1
        busy = self._quiet_spins <= SPINS_PER_MESSAGE
        if not busy or time.monotonic() - self._worked_at > LONGEST_INGEST_SECONDS:
            busy |= self._run.work()
            self._worked_at = time.monotonic()
        self.finished = bool(self._run.stopped_by)
        return busy or self.finished

    def close(self) -> None:
        self._run.close()
        if self.finished and self.config.trainer_namespace:
            self._announcement.finished = True
            self._announce()
            self._announcer.wait_for_all_acked(Duration(seconds=5))

    def _on_transitions(self, message: UInt8MultiArray) -> None:
        self._quiet_spins, config, roster = 0, self.config, self._run.roster
        try:
            source, steps = roster.admit(message.data.tobytes())
        except UserError as error:
            if roster.refused != self._announcement.refused:
                self._announcement.refused = dict(roster.refused)
                self._announce()
            elif config.lockstep and not (config.trainer_namespace or roster.refused):
                raise  # its only car would wait for an answer for ever
            self.get_logger().warning(str(error), throttle_duration_sec=2)
            return
        self._run.take(source, steps)

    def _announce(self) -> None:
        self._announcer.publish(String(data=self._announcement.encode()))


NODE = TrainerNode
