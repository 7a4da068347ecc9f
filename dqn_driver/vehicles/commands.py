"""Each kind of command message. They are only filled and read here, which needs no ROS.

Steering here is AirSim's, positive to the right. ROS turns left for positive angles and rates.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from dqn_driver.task.actions import Command, Controls
from dqn_driver.task.cars import CarSettings

# A driver may ask for a little more than the car has, now and then.
BEYOND_LOCK, CLIPPED_SHARE = 1.25, 0.15
# A Twist that steers with no speed turns on the spot, as quickly as it would at this one.
SPIN_SPEED = 0.3


class CommandMessage:
    """Reading one with pedals gives a speed of NaN, or 0 unless it is in a forward gear."""

    type_name: ClassVar[str]
    has_pedals = False  # if so, holding the speed is our job, and needs odometry

    def __init__(self, car: CarSettings) -> None:
        self.car = car

    def write(self, message: Any, command: Command) -> None:
        """The command holds plain floats, which are all that rclpy sends rightly."""
        raise NotImplementedError

    def read(self, message: Any) -> Command:
        raise NotImplementedError

    def car_spanning(self, steering: ArrayLike) -> dict[str, float]:
        """A car that can make these turns; empty if this one can."""
        turns = np.abs(steering)[np.flatnonzero(steering)]
        if not len(turns) or np.mean(turns > BEYOND_LOCK) <= CLIPPED_SHARE:
            return {}
        return self.car_for(float(np.quantile(turns, 0.9)))

    def car_for(self, steering: float) -> dict[str, float]:
        """A car whose full lock is what this one reads as `steering`."""
        return {"steering_limit": round(min(1.4, steering * self.car.steering_limit), 3)}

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
        goes_back = message.throttle < 0 or (message.manual and message.manual_gear <= 0)
        speed = 0.0 if message.handbrake or goes_back else math.nan
        return Command(Controls(message.steering, message.throttle, message.brake), speed)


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
        speed = command.speed or SPIN_SPEED
        twist.angular.z = speed * math.tan(self._angle(command)) / self.car.wheelbase

    def read(self, message: Any) -> Command:
        twist = getattr(message, "twist", message)
        speed, turn = twist.linear.x, twist.angular.z * self.car.wheelbase
        return self._command(math.atan(turn / (speed or SPIN_SPEED)), speed)

    def car_for(self, steering: float) -> dict[str, float]:
        """A differential drive has no wheelbase, so it is given one that spans its turns."""
        car = self.car
        curvature = math.tan(steering * car.steering_limit) / car.wheelbase
        wheelbase = round(max(0.05, math.tan(car.steering_limit) / curvature), 3)
        limit = min(1.4, math.atan(curvature * wheelbase))
        return {"wheelbase": wheelbase, "steering_limit": round(limit, 3)}


class TwistStampedCommand(TwistCommand):
    type_name = "geometry_msgs/msg/TwistStamped"


# What other people's drivers send. From them, a Joy is a joystick and no command.
DRIVERS_COMMANDS = {
    kind.type_name: kind
    for kind in (CarControlsCommand, AckermannCommand, TwistCommand, TwistStampedCommand)
}
