"""Tells the policy the turns that lead to a goal, and to stop there."""

import math

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import String

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.ros import topics
from dqn_driver.ros.messages import fix_from
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.task.maps import load_map
from dqn_driver.task.navigator import Navigator
from dqn_driver.task.pose import Pose
from dqn_driver.task.turns import Turn


class NavigatorNode(DriverNode):
    """Until its first goal it says nothing, so that anyone may give the turns."""

    def start(self) -> None:
        self._navigator = Navigator(self.config, load_map(self.config))
        self._goal: PoseStamped | None = None
        self._turn: Turn | None = None
        self._turns = self.create_publisher(String, topics.TURN, 1)
        self.create_subscription(PoseStamped, topics.GOAL, self._on_goal, 1)
        self.create_subscription(Odometry, self.config.odom_topic, self._on_odom, self.qos.sensor)

    def _on_goal(self, message: PoseStamped) -> None:
        self._goal = message

    def _on_odom(self, message: Odometry) -> None:
        pose = fix_from(message, self.config.odom_axes).pose
        if not math.isfinite(sum(pose)):
            return
        if self._goal:
            self._set_off(self._goal, pose, message.header.frame_id)
            self._goal = None
        if self._turn is None:
            return
        if self._turn != Turn.STOP:
            self._turn = self._navigator.turn_at(pose)
            if self._turn == Turn.STOP:
                self.get_logger().info(f"Stopping at x={pose.x:.1f}, y={pose.y:.1f}")
        self._turns.publish(String(data=self._turn.word))

    def _set_off(self, goal: PoseStamped, pose: Pose, odometry_frame: str) -> None:
        frame, at = goal.header.frame_id, goal.pose.position
        try:
            is_known = frame in ("", "map", odometry_frame)
            refuse_if(not is_known, f"the goal is in the frame {frame!r:.40}, and must be in map")
            metres = self._navigator.go_to(at.x, at.y, pose)
        except UserError as error:
            self._turn = Turn.STOP
            self.get_logger().error(f"Stopping, since {error}")
        else:
            self._turn = Turn.STRAIGHT
            self.get_logger().info(f"Driving to x={at.x:.1f}, y={at.y:.1f}: {metres:.0f} m by road")


NODE = NavigatorNode
