"""A Gymnasium environment in lock step. It has no motors, so it takes decisions directly."""

import time

from sensor_msgs.msg import Image, JointState

from dqn_driver.config.policy import ActionSettings
from dqn_driver.config.run import RunSettings, WiringSettings
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.messages import (
    image_message,
    numbers_from,
    numbers_message,
    stack_message,
    stamp_of,
)
from dqn_driver.perception.stacker import FRESH_START, FrameStacker
from dqn_driver.policy.actor import Decision
from dqn_driver.sim.simulator import Split
from dqn_driver.vehicles.gate import FrameTimes
from dqn_driver.vehicles.gym_world import GymWorld


class GymNode(DriverNode):
    SECTIONS = (RunSettings, WiringSettings, ActionSettings)

    def start(self) -> None:
        config = self.config
        self._world, self._stacker, self._stamp = GymWorld(config), FrameStacker(config), 0
        # A vector needs no camera node.
        topic = topics.FRAMES if config.vector_size else config.image_topic
        self._observations = self.create_publisher(Image, topic, topics.every(config))
        self._outcomes = self.create_publisher(JointState, topics.OUTCOME, topics.every(config))
        self.create_subscription(
            JointState, topics.DECISION, self._on_decision, topics.newest(config)
        )
        self._reset(config.first_episode)

    def _on_decision(self, message: JointState) -> None:
        if stamp_of(message) != self._stamp:
            return
        if self._world.outcome.ending:
            self._reset(self._world.outcome.episode + 1)
        else:
            self._world.act(numbers_from(message, Decision).choice)
            self._publish(1)

    def _reset(self, episode: int) -> None:
        self._world.reset(Split.of(self.config).rng(self.config.seed, episode), episode)
        self._publish(FRESH_START)

    def _publish(self, periods: int) -> None:
        self._stamp += periods * round(self.config.period * 1e9)
        outcome, seen, now = self._world.outcome, self._world.observe(), time.monotonic()
        self._outcomes.publish(numbers_message(outcome, self._stamp))
        if self.config.vector_size:
            message = stack_message(
                self._stacker.push(seen, outcome.step), self._stamp, FrameTimes(now, now)
            )
        else:
            message = image_message(seen, self._stamp, "camera")
        self._observations.publish(message)


NODE = GymNode
