"""Learns from transitions, and republishes the weights."""

import os
import time
from typing import Any

from rclpy.duration import Duration
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.core.errors import UserError
from dqn_driver.ros import topics
from dqn_driver.ros.launching.process import claim_on_this_host
from dqn_driver.ros.launching.session import command_start
from dqn_driver.ros.messages import blob_message
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.training.announcement import Announcement
from dqn_driver.training.config import Config
from dqn_driver.training.request import Request, training_config
from dqn_driver.training.run import Run
from dqn_driver.training.run_directory import RunDirectory

STARTED_NOTE = "trainer_started"
# Waiting steps come first, but never hold up learning for longer than this.
LONGEST_INGEST_SECONDS = 0.05
# With no timeout, rclpy spends a second spin on finding that its last wait is used up.
SPINS_PER_MESSAGE = 2
# Its niceness, so that no update delays a real car's command.
BEHIND_THE_CAR = 10


class TrainerNode(DriverNode):
    def configure(self, values: dict[str, Any]) -> Config:
        request = Request("train", {})
        request.suggest(values)
        request.locate_run()
        request.add_policy()
        return training_config(request)

    def start(self) -> None:
        config = self.config
        if self.vehicle.is_real and self.vehicle.is_refereed:
            os.nice(BEHIND_THE_CAR)
        if config.trainer_namespace and not claim_on_this_host(config.trainer_namespace):
            raise UserError(f"another trainer has {config.trainer_namespace}; choose a namespace:=")
        if self.session:
            if self.session.read_note(STARTED_NOTE):  # this is a restart
                config = config.but(resume=RunDirectory(config.run_dir).config.exists())
            self.session.leave_note(STARTED_NOTE, "yes")
        weights = self.create_publisher(UInt8MultiArray, topics.WEIGHTS, self.qos.weights)
        self._run = Run(
            config,
            lambda data: weights.publish(blob_message(data)),
            self.interrupted,
            command_start(),
        )
        self._quiet_spins, self._worked_at = 0, 0.0
        self._announcement = Announcement.of(config)
        self._announcer = self.create_publisher(String, topics.RUN, topics.latched())
        self._announce()
        if config.bag:
            from dqn_driver.ros.bags.inputs import save_picture
            from dqn_driver.ros.bags.steps import recorded_steps

            if config.imitate:
                save_picture(config)
            self._run.train_offline(recorded_steps(config))
        self.create_subscription(
            UInt8MultiArray, topics.TRANSITIONS, self._on_transitions, self.qos.transitions
        )
        self._run.start()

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
        self._quiet_spins, config, actors = 0, self.config, self._run.actors
        try:
            source, steps = actors.admit(message.data.tobytes())
        except UserError as error:
            if actors.refused != self._announcement.refused:
                self._announcement.refused = dict(actors.refused)
                self._announce()
            elif not (self.clock.coasts or config.trainer_namespace or actors.refused):
                raise  # its only car would wait for an answer for ever
            self.get_logger().warning(str(error), throttle_duration_sec=2)
            return
        self._run.take(source, steps)

    def _announce(self) -> None:
        self._announcer.publish(String(data=self._announcement.encode()))


NODE = TrainerNode
