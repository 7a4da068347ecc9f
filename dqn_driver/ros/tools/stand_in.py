"""A stand-in for AirSim's ROS 2 bridge, in any fork's dialect."""

import argparse
import time
from collections import deque
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Image

from dqn_driver.ros.commands import interface
from dqn_driver.ros.messages import fill_odometry, image_message, stamped
from dqn_driver.task.actions import Controls
from dqn_driver.task.pose import Pose
from dqn_driver.training.config import Config
from dqn_driver.vehicles.airsim.axes import swap_vector, swap_yaw, to_ned
from dqn_driver.vehicles.airsim.forks import FORKS
from dqn_driver.vehicles.airsim.stand_in_world import StandInWorld

STATE_SECONDS = 0.01


class StandInBridge:
    def __init__(
        self, node: Node, config: Config, world: StandInWorld, options: argparse.Namespace
    ) -> None:
        self._options, self._fork = options, FORKS[options.fork]
        self._axes = "enu" if options.enu and options.fork != "cosys" else self._fork.axes
        self._world = world
        self._rng = np.random.default_rng()
        self._in_flight: deque[tuple[float, Image]] = deque()
        self._pending: Controls | None = None
        self._vehicle = config.airsim_vehicle
        node.declare_parameter("coordinate_system_enu", self._axes == "enu")
        car, camera = f"~/{self._vehicle}", config.airsim_camera
        self._state = interface("airsim_interfaces/msg/CarState")()
        self._odometry = Odometry()
        self._images = node.create_publisher(
            Image, f"{car}/{self._fork.image_topic.format(camera)}", 1
        )
        self._states = node.create_publisher(type(self._state), f"{car}/car_state", 10)
        self._odom = node.create_publisher(Odometry, f"{car}/{self._fork.odom_topic}", 10)
        if not options.no_api_control:
            self._world.set_api_control(True)
            controls = interface("airsim_interfaces/msg/CarControls")
            node.create_subscription(controls, f"{car}/car_cmd", self._on_command, 1)
        node.create_service(interface("airsim_interfaces/srv/Reset"), "~/reset", self._on_reset)
        node.create_timer(STATE_SECONDS, self._exchange_state)
        node.create_timer(1 / options.rate, self._capture)

    def _on_command(self, message: Any) -> None:
        self._pending = Controls(message.steering, message.throttle, message.brake)

    def _on_reset(self, _request: Any, response: Any) -> Any:
        with self._world.lock:
            self._world.reset()
        return response  # the real bridge never sets `success` either

    def _exchange_state(self) -> None:
        world = self._world
        with world.lock:
            if self._pending:
                world.command(self._pending)
            self._pending = None
            world.tick()
            ned, z, velocity, stamp = to_ned(world.car.pose), world.z, world.velocity, world.stamp
            self._state.speed = float(world.car.speed)
        x, y, z = swap_vector(self._axes, ned.x, ned.y, z)
        odometry = fill_odometry(self._odometry, Pose(x, y, swap_yaw(self._axes, ned.yaw)), 0, 0)
        odometry.pose.pose.position.z = float(z)
        linear = odometry.twist.twist.linear  # in the world's axes, unlike ROS's convention
        linear.x, linear.y, linear.z = swap_vector(self._axes, *velocity)
        self._state.pose, self._state.twist = odometry.pose, odometry.twist
        self._odom.publish(stamped(odometry, stamp, self._vehicle))
        self._states.publish(stamped(self._state, stamp, self._vehicle))
        now = time.monotonic()
        for entry in [entry for entry in self._in_flight if entry[0] <= now]:
            self._images.publish(entry[1])
        self._in_flight = deque(entry for entry in self._in_flight if entry[0] > now)

    def _capture(self) -> None:
        with self._world.lock:
            image = self._world.render()
            stamp = self._world.now if self._world.paused else self._world.stamp
        message = image_message(image, stamp, "optical", self._fork.encoding)
        if self._rng.random() < self._options.empty_frames:
            message.data, message.step = message.data[:0], 0
        self._in_flight.append(
            (time.monotonic() + self._rng.uniform(*self._options.delay), message)
        )
