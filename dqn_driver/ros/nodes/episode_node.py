"""Joins each frame with its decision and its outcome, and sends the steps to the trainer."""

import secrets

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String, UInt8MultiArray

from dqn_driver.agents.steps import Origin, encode_steps, layout_of, step_dtype
from dqn_driver.core.errors import UserError
from dqn_driver.ros import topics
from dqn_driver.ros.messages import blob_message, numbers_from, stack_from, stamp_of
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.decision import Decision
from dqn_driver.task.referee import Outcome
from dqn_driver.training.announcement import Announcement
from dqn_driver.training.joiner import StepJoiner

WATCH_SECONDS = 10.0


class EpisodeNode(DriverNode):
    """With several cars it is its car's only link to the trainer, so it also brings the weights."""

    def start(self) -> None:
        config = self.config
        self._joiner = StepJoiner()
        self._dtype, self._layout = step_dtype(config), layout_of(config)
        self._source = secrets.token_hex(4)
        self._serial = 0
        self._batch: list[tuple[object, ...]] = []
        trainer = f"{config.trainer_namespace}/" if config.trainer_namespace else ""
        self._transitions = self.create_publisher(
            UInt8MultiArray, trainer + topics.TRANSITIONS, self.qos.transitions
        )
        self._run_topic = self.resolve_topic_name(trainer + topics.RUN)
        self.create_subscription(String, self._run_topic, self._on_run, topics.latched())
        if trainer:
            qos = self.qos.weights
            relay = self.create_publisher(UInt8MultiArray, topics.WEIGHTS, qos).publish
            self.create_subscription(
                UInt8MultiArray, trainer + topics.WEIGHTS, relay, qos, raw=True
            )
            self.every(WATCH_SECONDS, self._watch)
            self.get_logger().info(f"Sending steps to {config.trainer_namespace} as {self._source}")
        self.every(self.clock.batch_seconds, self._send)
        every = self.qos.every
        self.create_subscription(UInt8MultiArray, self.own(topics.STACK), self._on_frames, every)
        self.create_subscription(JointState, self.own(topics.DECISION), self._on_decision, every)
        self.create_subscription(JointState, topics.OUTCOME, self._on_outcome, every)

    def close(self) -> None:
        if self.config.trainer_namespace:
            self.get_logger().info(f"Actor {self._source} sent {self._serial} steps")

    def _on_run(self, message: String) -> None:
        try:
            heard = Announcement.decode(message.data)
        except UserError as error:
            self.get_logger().error(str(error), throttle_duration_sec=5)
            return
        ours = heard.settings["run_id"] == self.config.run_id
        # A second trainer that strays in has no say over this run's actors.
        if self._source in heard.refused and (ours or self.count_publishers(self._run_topic) < 2):
            raise UserError(f"the trainer turned this actor away: {heard.refused[self._source]}")
        self.finished = ours and heard.finished and bool(self.config.trainer_namespace)

    def _watch(self) -> None:
        if not self._transitions.get_subscription_count():
            self.get_logger().warning("The trainer is out of reach; steps are kept for its return")

    def _on_frames(self, message: UInt8MultiArray) -> None:
        stamp, stack = stack_from(message, self.config)
        self._joiner.frames[stamp] = stack.frames[-1], stack.view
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
            if step is None or len(self._batch) >= self.clock.batch_steps:
                self._send()
            # Once under way, a lost step still takes a serial number, so the trainer counts it.
            self._serial += step is None and self._serial > 0

    def _send(self) -> None:
        if not self._batch:
            return
        origin = Origin(self._source, self._serial, self.config.run_id, self._layout)
        data = encode_steps(np.array(self._batch, self._dtype), origin)
        self._transitions.publish(blob_message(data))
        self._serial += len(self._batch)
        self._batch.clear()


NODE = EpisodeNode
