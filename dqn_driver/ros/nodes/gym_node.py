"""A Gymnasium environment in lock step. It has no motors, so it takes decisions directly."""

from sensor_msgs.msg import Image, JointState

from dqn_driver.policy.observations import observation_of
from dqn_driver.policy.stacker import next_stamp
from dqn_driver.ros import topics
from dqn_driver.ros.messages import (
    image_message,
    numbers_from,
    numbers_message,
    stamp_of,
)
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.stacks import StackPublisher
from dqn_driver.task.decision import Decision
from dqn_driver.task.referee import Outcome


class GymNode(DriverNode):
    def start(self) -> None:
        config, qos = self.config, self.qos
        self._world, self._stamp = self.vehicle.world(), 0
        # An observation with no node of its own is stacked here.
        self._stacks = None if observation_of(config).roles else StackPublisher(self)
        self._images = self.create_publisher(Image, config.image_topic, qos.every)
        self._outcomes = self.create_publisher(JointState, topics.OUTCOME, qos.every)
        self.create_subscription(JointState, topics.DECISION, self._on_decision, qos.newest)
        self._publish(self._world.next_episode(config.first_episode))

    def close(self) -> None:
        self._world.close()

    def _on_decision(self, message: JointState) -> None:
        world, choice = self._world, numbers_from(message, Decision).choice
        if stamp_of(message) == self._stamp:
            last = world.outcome
            self._publish(
                world.next_episode(last.episode + 1) if last.ending else world.act(choice)
            )

    def _publish(self, outcome: Outcome) -> None:
        self._stamp = next_stamp(self._stamp, self.config.period, outcome.step)
        self._outcomes.publish(numbers_message(outcome, self._stamp))
        if self._stacks:
            self._stacks.publish(self._world.render(), self._stamp, outcome.step)
        else:
            self._images.publish(image_message(self._world.render(), self._stamp, "camera"))


NODE = GymNode
