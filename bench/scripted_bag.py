"""Records a noisy scripted driver as someone else might: plain topics, written by `rosbags`."""

import argparse
import math
from array import array
from pathlib import Path

import cv2
import numpy as np
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from sensor_msgs.msg import CompressedImage

from dqn_driver.ros.bags.definitions import definition_of
from dqn_driver.ros.commands import CommandWriter
from dqn_driver.ros.messages import fill_odometry, image_message, stamped
from dqn_driver.task.actions import Command, clamp, hold_speed
from dqn_driver.task.scripted import ScriptedDriver
from dqn_driver.training.config import Config
from dqn_driver.vehicles.choices import VEHICLES
from dqn_driver.vehicles.sim.simulator import Simulator
from dqn_driver.vehicles.world import Split

NOISE = 0.25


def scripted_messages(steps, vehicle, jpeg, odometry):
    """(topic, type, time, message). The clock runs on through resets, as a real one would."""
    config, rng = Config(), np.random.default_rng(0)
    command = VEHICLES[vehicle].command(config)
    simulator, write = Simulator(config), CommandWriter(command)
    driver, episode, over = ScriptedDriver(simulator.roads, config, rng), 0, True
    for stamp in range(10**18, 10**18 + steps * 10**8, 10**8):
        if over:
            simulator.reset(Split.TRAINING.rng(99, episode := episode + 1))
            driver.start(simulator.car.pose)
        car, image = simulator.car, simulator.render()
        if jpeg:
            data = array("B", cv2.imencode(".jpg", image[..., ::-1])[1].tobytes())
            picture = stamped(CompressedImage(format="jpeg", data=data), stamp)
        else:
            picture = image_message(image, stamp, "camera")
        yield "/front/image", f"sensor_msgs/msg/{type(picture).__name__}", stamp, picture
        if odometry:
            state = stamped(fill_odometry(Odometry(), car.pose, car.speed, car.yaw_rate), stamp)
            yield "/wheel/odom", "nav_msgs/msg/Odometry", stamp + 10**6, state
        steering = clamp(driver.steer(car.pose, car.speed) + rng.normal(0, NOISE), -1, 1)
        controls = hold_speed(steering, 9, car.speed)
        yield "/cmd", command.type_name, stamp + 5 * 10**6, write(Command(controls, 9), stamp)
        over = simulator.step(Command(controls, 9)).ending


def write_bag(
    path, steps, storage="MCAP", compression=None, vehicle="twist", jpeg=False, odometry=True
):
    writer, connections = Writer(path, version=8, storage_plugin=StoragePlugin[storage]), {}
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for topic, kind, time, message in scripted_messages(steps, vehicle, jpeg, odometry):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, msgdef=definition_of(kind), rihs01="RIHS01_" + "0" * 64
                )
            writer.write(connections[topic], time, serialize_message(message))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--no-odometry", action="store_true")
    arguments = parser.parse_args()
    write_bag(arguments.bag, math.ceil(arguments.minutes * 600), odometry=not arguments.no_odometry)
