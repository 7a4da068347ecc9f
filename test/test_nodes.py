"""Nodes started one by one, as `ros2 run` starts them."""

import time

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from processes import wait_until
from rcl_interfaces.srv import DescribeParameters, GetParameters
from samples import constant_policy
from sensor_msgs.msg import Image
from std_msgs.msg import UInt8MultiArray

from dqn_driver.policy.actor import WeightsMetadata
from dqn_driver.policy.weights import encode_weights
from dqn_driver.ros import topics
from dqn_driver.ros.messages import blob_message, image_message, stamped
from dqn_driver.training.config import Config

pytestmark = pytest.mark.real_time


def test_parameters_are_declared_described_and_checked(processes, probe):
    processes.node("trainer", "gamma:=1")
    (value,) = probe.call(GetParameters, "/dqn_trainer/get_parameters", names=["gamma"]).values
    assert value.double_value == 1.0
    described = probe.call(DescribeParameters, "/dqn_trainer/describe_parameters", names=["gamma"])
    assert "Discount" in described.descriptors[0].description
    assert "did you mean 'period'" in processes.node("camera", "perod:=0.2").fails()


def test_topics_remap(processes, probe):
    heard = probe.listen(Image, "/car/stack", topics.latched())
    processes.node("sim", "-r __ns:=/car", "-r image:=front")
    processes.node("camera", "-r __ns:=/car", "-r image:=front", "-r dqn/frames:=stack")
    stack = wait_until(lambda: heard)[0][1]
    assert (stack.height, stack.width, stack.encoding) == (80, 32, "rgb8")


def test_decisions_reach_the_airsim_bridge_and_new_weights_take_over(processes, probe):
    controls = pytest.importorskip("airsim_interfaces.msg").CarControls
    topic = "/airsim_node/PhysXCar/car_cmd"
    heard = probe.listen(controls, topic, qos=1)  # reliable and volatile, as the bridge is
    for role in ("camera", "policy", "safety"):
        processes.node(role, "vehicle:=airsim", "car:=sedan", f"command_topic:={topic}")
    images = probe.node.create_publisher(Image, "image", 1)
    odometry = probe.node.create_publisher(Odometry, "odom", 1)
    weights = probe.node.create_publisher(UInt8MultiArray, topics.WEIGHTS, topics.latched())
    rng, state = np.random.default_rng(0), Odometry()

    def tick():
        images.publish(
            image_message(rng.integers(0, 255, (144, 256, 3), np.uint8), time.time_ns(), "")
        )
        odometry.publish(stamped(state, time.time_ns()))

    probe.node.create_timer(0.05, tick)
    for action, speed, expected in [(4, 0.0, (1, 1, 0)), (1, 20.0, (-0.5, 0, 1))]:
        state.twist.twist.linear.x = speed
        policy = constant_policy(action, Config(mode="drive"))  # as these lone nodes expect
        weights.publish(blob_message(encode_weights(policy, WeightsMetadata(action), "")))
        wait_until(lambda e=expected: e in [(m.steering, m.throttle, m.brake) for _, m in heard])
