"""Learns from transitions, and republishes the weights."""

from typing import Any

from std_msgs.msg import UInt8MultiArray

from dqn_driver.config import Config
from dqn_driver.config.learning import LearnerSettings, ShapingSettings, ValidationSettings
from dqn_driver.config.policy import PolicySettings
from dqn_driver.config.run import RunSettings
from dqn_driver.config.task import TaskSettings
from dqn_driver.learning.run import TrainingRun
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import blob_message
from dqn_driver.running.preflight import locate_run, resolve_training


class TrainerNode(DriverNode):
    SECTIONS = (
        RunSettings,
        TaskSettings,
        PolicySettings,
        LearnerSettings,
        ShapingSettings,
        ValidationSettings,
    )

    def resolve(self, values: dict[str, Any]) -> Config:
        return resolve_training(locate_run(values))

    def start(self) -> None:
        in_flight = topics.WEIGHTS_IN_FLIGHT if self.config.lockstep else 1
        weights = self.create_publisher(UInt8MultiArray, topics.WEIGHTS, topics.latched(in_flight))
        self._run = TrainingRun(
            self.config, lambda data: weights.publish(blob_message(data)), self.interrupted
        )
        if self.config.bag:
            from dqn_driver.nodes.bag_steps import recorded_steps

            self._run.study(recorded_steps(self.config))
        qos = topics.transitions(self.config)
        self.create_subscription(UInt8MultiArray, topics.TRANSITIONS, self._on_transitions, qos)
        for _ in range(in_flight):
            self._run.publish_weights()

    def work(self) -> bool:
        busy = self._run.work()
        self.finished = self._run.finished
        return busy or self.finished

    def close(self) -> None:
        self._run.close()

    def _on_transitions(self, message: UInt8MultiArray) -> None:
        self._run.receive(message.data.tobytes())


NODE = TrainerNode
