"""Each kind of vehicle's command message.

Steering here is AirSim's, positive to the right. ROS turns left for positive angles and rates.
"""

import importlib
import math
from typing import Any

from dqn_driver.config.task import ChassisSettings
from dqn_driver.errors import UserError
from dqn_driver.nodes.messages import stamped
from dqn_driver.task.controls import Controls
from dqn_driver.vehicles.gate import Command

COMMAND_TYPES = {
    "sim": "sensor_msgs/msg/Joy",
    "airsim": "airsim_interfaces/msg/CarControls",
    "ackermann": "ackermann_msgs/msg/AckermannDriveStamped",
    "twist": "geometry_msgs/msg/Twist",
    "twist_stamped": "geometry_msgs/msg/TwistStamped",
}
VEHICLE_BY_TYPE = {kind: vehicle for vehicle, kind in COMMAND_TYPES.items()}


def interface(name: str) -> Any:
    """The class of a type such as `std_msgs/msg/String`."""
    package, kind, member = name.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.{kind}"), member)
    except ImportError as error:
        raise UserError(
            f"{package} is not installed; source the workspace that has it, "
            "or with only Python run `make interfaces`"
        ) from error


class CommandWriter:
    def __init__(self, vehicle: str, chassis: ChassisSettings) -> None:
        self.type = interface(COMMAND_TYPES[vehicle])
        self._vehicle, self._chassis = vehicle, chassis
        self._message = self.type()

    def __call__(self, command: Command, stamp: int) -> Any:
        """Fills the same message each time, so publish it before the next call."""
        vehicle, message = self._vehicle, self._message
        steering, throttle, brake = map(float, command.controls)
        speed, angle = float(command.speed), 0.0 - steering * self._chassis.steering_limit
        if vehicle == "sim":
            message.axes = [steering, throttle, brake]
        elif vehicle == "airsim":
            message.steering, message.throttle, message.brake = steering, throttle, brake
            message.gear_immediate = True  # AirSim's own default; the message's is false
        elif vehicle == "ackermann":
            message.drive.steering_angle, message.drive.speed = angle, speed
        else:
            twist = message if vehicle == "twist" else message.twist
            twist.linear.x = speed
            twist.angular.z = speed * math.tan(angle) / self._chassis.wheelbase
        return message if vehicle == "twist" else stamped(message, stamp, "base_link")


def read_command(vehicle: str, message: Any, chassis: ChassisSettings) -> Command:
    """A message with pedals gives a speed of NaN, and one with a speed gives idle pedals."""
    if vehicle == "sim":
        return Command(Controls(*map(float, message.axes[:3])), math.nan)
    if vehicle == "airsim":
        return Command(Controls(message.steering, message.throttle, message.brake), math.nan)
    if vehicle == "ackermann":
        angle, speed = message.drive.steering_angle, message.drive.speed
    else:
        twist = message if vehicle == "twist" else message.twist
        speed = twist.linear.x
        angle = math.atan(twist.angular.z * chassis.wheelbase / speed) if speed else 0.0
    return Command(Controls(-angle / chassis.steering_limit, 0.0, 0.0), speed)
