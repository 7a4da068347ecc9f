"""Someone else's car, behind ROS topics, with a scripted person beside it. Run it as a program.

It prints a line of JSON each second, with what only the world can know.
"""

import argparse
import contextlib
import json
import math
import time

import numpy as np
import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from scripted_person import CARRY_SECONDS, LOST, ScriptedPerson
from sensor_msgs.msg import Image, Joy
from std_srvs.srv import Empty, Trigger

from dqn_driver.ros.commands import interface
from dqn_driver.ros.messages import fill_odometry, image_message, stamped
from dqn_driver.task.actions import STOP, Command, hold_speed
from dqn_driver.task.pose import Pose
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.vehicles.choices import VEHICLES
from dqn_driver.vehicles.wired.settings import TELEPORT

TICK = 0.05
SENSOR_NOISE = 2.0


class Stranger:
    def __init__(self, node, options):
        config = Config(period=TICK, **dict(word.split(":=") for word in options.assignments))
        self._world, self._rng = vehicle_of(config).world(), np.random.default_rng(config.seed)
        self._kind, self._command = VEHICLES[options.commands].command(config), STOP
        self._person = ScriptedPerson(self._world.roads, config, self._rng, options.first_seconds)
        self._carry(self._world.roads.random_start(self._rng, 1, "forwards"))
        self._noise = self._rng.normal(0, SENSOR_NOISE, (7, *self._world.render().shape))
        self._tally = dict.fromkeys(["seconds", "taught_seconds", "unaided_metres", "carried"], 0)
        self._sign = -1 if options.reversed else 1
        self._ticks, self._carrying, self._stood = 0, 0.0, 0.0
        self._asked, self._delays = (math.nan, 0.0), []  # from the stick to the motors, in ms
        self._images = node.create_publisher(Image, "/image", 1)
        self._odometry = options.odometry and node.create_publisher(Odometry, "/odom", 1)
        self._gamepad = options.first_seconds and node.create_publisher(Joy, "/joy", 1)
        node.create_subscription(interface(self._kind.type_name), "/command", self._on_command, 1)
        if options.odometry:
            node.create_service(Trigger, "/trigger", self._on_reset)
            node.create_service(Empty, "/empty", self._on_reset)
            node.create_service(interface(TELEPORT), "/teleport", self._on_teleport)
        node.create_timer(TICK, self._tick)

    def close(self):
        self._world.close()

    def _on_command(self, message):
        self._command = self._kind.read(message)
        steering, since = self._asked
        if abs(self._command.controls.steering - steering) < 1e-5:
            self._delays.append(1000 * (time.monotonic() - since))
            self._asked = math.nan, 0.0

    def _on_reset(self, _, response):
        self._carry(self._world.roads.random_start(self._rng, 0.4))
        return Trigger.Response(success=True) if hasattr(response, "success") else response

    def _on_teleport(self, request, response):
        at, turn = request.state.pose.position, request.state.pose.orientation
        if request.entity == "racer":
            self._carry(Pose(at.x, at.y, 2 * math.atan2(turn.z, turn.w)))
            response.result.result = 1
        response.result.error_message = f"there is no {request.entity}"
        return response

    def _carry(self, pose):
        self._world.state = self._world.place(pose, np.random.default_rng(0))
        self._person.start(pose)

    def _tick(self):
        world, (controls, speed) = self._world, self._command
        controls = hold_speed(self._sign * controls.steering, speed, world.state.speed)
        state = world.state = world.advance(Command(controls, speed))
        self._ticks, stamp = self._ticks + 1, time.time_ns()
        image = (world.render() + self._noise[self._ticks % 7]).clip(0, 255).astype(np.uint8)
        self._images.publish(image_message(image, stamp, "camera"))
        if self._odometry:
            self._odometry.publish(stamped(fill_odometry(Odometry(), *state[:3]), stamp))
        if self._gamepad:
            self._gamepad.publish(self._hands(state))
        if self._ticks % round(1 / TICK) == 0:
            news = {"takeovers": self._person.takeovers, "delays": self._delays}
            print(json.dumps(self._tally | news), flush=True)
            self._delays = []

    def _hands(self, state):
        tally, person, roads = self._tally, self._person, self._world.roads
        is_lost = state.collided or roads.distance(*state.pose[:2]) > LOST * roads.width
        if is_lost or self._carrying:
            person.takeovers += not person.drives
            person.drives, tally["unaided_metres"] = True, 0
            self._carrying += TICK
            if self._carrying > CARRY_SECONDS:
                self._carrying, tally["carried"] = 0.0, tally["carried"] + 1
                self._carry(roads.random_start(self._rng, 1, "forwards"))
            return Joy(axes=[0.0, 0.0], buttons=[1])
        if not person.drives and self._command.speed <= 0:
            self._stood += TICK
            if self._stood > CARRY_SECONDS:  # the car is waiting for them
                person.start(state.pose)
                person.takeovers += 1
        else:
            self._stood = 0.0
        steering = person.steering(state, TICK)
        if steering is not None and abs(steering) < 1:
            self._asked = steering, time.monotonic()
        moving = TICK * (state.speed > 0.1)
        tally["seconds"] += moving
        tally["taught_seconds"] += moving * person.drives
        tally["unaided_metres"] = (
            0 if person.drives else tally["unaided_metres"] + state.speed * TICK
        )
        return Joy(axes=[0.0, 0.0] if steering is None else [-steering, 1.0], buttons=[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", default="ackermann", help="as vehicle:=")
    parser.add_argument("--odometry", action="store_true", help="with reset services")
    parser.add_argument("--reversed", action="store_true", help="its steering is wired wrongly")
    parser.add_argument("--first-seconds", type=float, default=0, help="of driving; 0 is no person")
    parser.add_argument("assignments", nargs="*", help="the simulator, the car and the map")
    rclpy.init(args=[])
    ros_node = rclpy.create_node("stranger")
    with (
        contextlib.closing(Stranger(ros_node, parser.parse_args())),
        contextlib.suppress(KeyboardInterrupt, ExternalShutdownException),
    ):
        rclpy.spin(ros_node)
