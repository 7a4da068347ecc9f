"""Publishing how an episode stands: for the trainer, for RViz, and the turn for the policy."""

from sensor_msgs.msg import JointState
from std_msgs.msg import String

from dqn_driver.ros import topics
from dqn_driver.ros.messages import numbers_message
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.map_view import MapView
from dqn_driver.task.referee import Outcome
from dqn_driver.task.roads import RoadMap
from dqn_driver.task.turns import Turn


class OutcomePublisher:
    def __init__(self, node: DriverNode, roads: RoadMap | None) -> None:
        self._outcomes = node.create_publisher(JointState, topics.OUTCOME, node.qos.every)
        self._view = roads and MapView(node, roads.segments)
        commands_turns = roads and node.config.commands_turns
        self._turns = commands_turns and node.create_publisher(String, topics.TURN, 1)

    def publish(self, outcome: Outcome, stamp: int) -> None:
        if self._turns:
            self._turns.publish(String(data=Turn(outcome.turn).word))
        self._outcomes.publish(numbers_message(outcome, stamp))
        if self._view:
            self._view.saw(outcome)
