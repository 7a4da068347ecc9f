"""The bare cost of the hops: nodes that only decode and pass messages on."""

import contextlib
import sys
from array import array

import rclpy
from cv_bridge import CvBridge
from geometry_msgs.msg import Twist
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_msgs.msg import UInt8MultiArray

from dqn_driver.ros import topics
from dqn_driver.ros.launching.process import tune_process
from dqn_driver.ros.nodes.base import QuietNode

tune_process()
role, jpeg = sys.argv[1], sys.argv[2] == "jpeg"
rclpy.init()
node, bridge = QuietNode(role, namespace="relay"), CvBridge()
source, sink, reply = {
    "camera": (
        (CompressedImage if jpeg else Image, "image"),
        (UInt8MultiArray, topics.STACK),
        UInt8MultiArray(data=array("B", bytes(7904))),
    ),
    "policy": (
        (UInt8MultiArray, topics.STACK),
        (JointState, topics.DECISION),
        JointState(position=[0.0] * 14),
    ),
    "safety": ((JointState, topics.DECISION), (Twist, "command"), Twist()),
}[role]
publisher = node.create_publisher(*sink, 1)


def pass_on(message):
    if role == "camera":
        (bridge.compressed_imgmsg_to_cv2 if jpeg else bridge.imgmsg_to_cv2)(message)
    publisher.publish(reply)


node.create_subscription(*source, pass_on, 1)
with contextlib.suppress(ExternalShutdownException):
    rclpy.spin(node)
