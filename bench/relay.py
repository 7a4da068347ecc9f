"""The bare cost of the hops: nodes that only decode and pass messages on."""

import contextlib
import sys
from array import array

import rclpy
from cv_bridge import CvBridge
from geometry_msgs.msg import Twist
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import CompressedImage, Image, JointState

from dqn_driver.nodes import topics
from dqn_driver.running.process import tune_process

tune_process()
role, jpeg = sys.argv[1], sys.argv[2] == "jpeg"
rclpy.init()
node, bridge = rclpy.create_node(role, namespace="relay"), CvBridge()
source, sink, reply = {
    "camera": (
        (CompressedImage if jpeg else Image, "image"),
        (Image, topics.FRAMES),
        Image(data=array("B", bytes(7680))),
    ),
    "policy": (
        (Image, topics.FRAMES),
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
topics.mute_mismatch_warnings(node)  # as ours do
with contextlib.suppress(ExternalShutdownException):
    rclpy.spin(node)
