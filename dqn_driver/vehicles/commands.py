"""Each kind of command message. They are only filled and read here, which needs no ROS.

Steering here is AirSim's, positive to the right. ROS turns left for positive angles and rates.
"""

import math
from typing import Any, ClassVar

from dqn_driver.task.actions import Command, Controls
from dqn_driver.task.cars import CarSettings


class CommandMessage:
    """Reading one with pedals gives a speed of NaN, and one with a speed gives idle pedals."""

    type_name: ClassVar[str]
    has_pedals = False  # if so, holding the speed is our job, and needs odometry

    def __init__(self, car: CarSettings) -> None:
        self.car = car

    def write(self, message: Any, command: Command) -> None:
        """The command holds plain floats, which are all that rclpy sends rightly."""
        raise NotImplementedError

    def read(self, message: Any) -> Command:
        raise NotImplementedError

    def _angle(self, command: Command) -> float:
        return 0.0 - command.controls.steering * self.car.steering_limit

    def _command(self, angle: float, speed: float) -> Command:
        return Command(Controls(-angle / self.car.steering_limit, 0.0, 0.0), speed)


class JoyCommand(CommandMessage):
    type_name, has_pedals = "sensor_msgs/msg/Joy", True

    def write(self, message: Any, command: Command) -> None:
        message.axes = list(command.controls)

    def read(self, message: Any) -> Command:
        return Command(Controls(*map(float, message.axes[:3])), math.nan)


class CarControlsCommand(CommandMessage):
    type_name, has_pedals = "airsim_interfaces/msg/CarControls", True

    def write(self, message: Any, command: Command) -> None:
        message.steering, message.throttle, message.brake = command.controls
        message.gear_immediate = True  # AirSim's own default; the message's is false

    def read(self, message: Any) -> Command:
        return Command(Controls(message.steering, message.throttle, message.brake), math.nan)


class AckermannCommand(CommandMessage):
    type_name = "ackermann_msgs/msg/AckermannDriveStamped"

    def write(self, message: Any, command: Command) -> None:
        message.drive.steering_angle, message.drive.speed = self._angle(command), command.speed

    def read(self, message: Any) -> Command:
        return self._command(message.drive.steering_angle, message.drive.speed)


class TwistCommand(CommandMessage):
    type_name = "geometry_msgs/msg/Twist"

    def write(self, message: Any, command: Command) -> None:
        twist = getattr(message, "twist", message)
        twist.linear.x = command.speed
        twist.angular.z = command.speed * math.tan(self._angle(command)) / self.car.wheelbase

    def read(self, message: Any) -> Command:
        twist = getattr(message, "twist", message)
        speed, turn = twist.linear.x, twist.angular.z * self.car.wheelbase
        return self._command(math.atan(turn / speed) if speed else 0.0, speed)


class TwistStampedCommand(TwistCommand):
    type_name = "geometry_msgs/msg/TwistStamped"


# What other people's drivers send. From them, a Joy is a joystick and no command.
DRIVERS_COMMANDS = {
    kind.type_name: kind
    for kind in (CarControlsCommand, AckermannCommand, TwistCommand, TwistStampedCommand)
}
