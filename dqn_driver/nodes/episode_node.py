"""Joins each frame with its decision and its outcome, and sends the steps to the trainer."""

import secrets

import numpy as np
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import UInt8MultiArray

from dqn_driver.config.policy import PolicySettings
from dqn_driver.learning.joiner import StepJoiner
from dqn_driver.learning.steps import encode_steps, layout_of, step_dtype
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import blob_message, numbers_from, stack_from, stamp_of
from dqn_driver.policy.actor import Decision
from dqn_driver.task.referee import Outcome


class EpisodeNode(DriverNode):
    SECTIONS = (PolicySettings,)

    def start(self) -> None:
        config = self.config
        self._joiner = StepJoiner()
        self._dtype, self._layout = step_dtype(config), layout_of(config)
        self._source = secrets.token_hex(4)
        self._serial = 0
        self._batch: list[tuple[object, ...]] = []
        self._batch_size = config.weights_interval if config.lockstep else 1
        self._transitions = self.create_publisher(
            UInt8MultiArray, topics.TRANSITIONS, topics.transitions(config)
        )
        every = topics.every(config)
        self.create_subscription(Image, topics.FRAMES, self._on_frames, every)
        self.create_subscription(JointState, topics.DECISION, self._on_decision, every)
        self.create_subscription(JointState, topics.OUTCOME, self._on_outcome, every)

    def _on_frames(self, message: Image) -> None:
        self._joiner.frames[stamp_of(message)] = stack_from(message, self.config).frames[-1]
        self._join()

    def _on_decision(self, message: JointState) -> None:
        self._joiner.decisions[stamp_of(message)] = numbers_from(message, Decision)
        self._join()

    def _on_outcome(self, message: JointState) -> None:
        self._joiner.outcomes[stamp_of(message)] = numbers_from(message, Outcome)
        self._join()

    def _join(self) -> None:
        for step in self._joiner.take():
            if step is not None:
                self._batch.append(step)
            if self._batch and (step is None or len(self._batch) == self._batch_size):
                self._send()
            # A lost step still takes a serial number, so that the trainer counts it.
            self._serial += step is None

    def _send(self) -> None:
        header = {"source": self._source, "first": self._serial, "layout": self._layout}
        self._transitions.publish(
            blob_message(encode_steps(np.array(self._batch, self._dtype), header))
        )
        self._serial += len(self._batch)
        self._batch.clear()


NODE = EpisodeNode
