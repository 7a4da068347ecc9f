"""A simulated car. It judges and resets its own episodes."""

from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image

from dqn_driver.core.errors import UserError
from dqn_driver.policy.observations import observation_of
from dqn_driver.policy.stacker import next_stamp
from dqn_driver.ros.commands import interface
from dqn_driver.ros.messages import fill_odometry, image_message, stamp_of, stamped
from dqn_driver.ros.nodes.base import DriverNode
from dqn_driver.ros.nodes.outcomes import OutcomePublisher
from dqn_driver.task.actions import STOP, Command, hold_speed
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.vehicles.car_world import CarWorld


class SimNode(DriverNode):
    def start(self) -> None:
        config, qos, world = self.config, self.qos, self.vehicle.world()
        if not isinstance(world, CarWorld):
            raise UserError(f"the world of {config.vehicle} must be a dqn_driver.CarWorld")
        self._world, self._kind = world, self.vehicle.command(config)
        self._stamp, self._return, self._command = 0, 0.0, STOP
        self._is_watched = observation_of(config).is_image or config.teacher
        self._odometry = Odometry(child_frame_id="base_link")
        self._images = self.create_publisher(Image, config.image_topic, qos.newest)
        self._odom = self.create_publisher(Odometry, config.odom_topic, qos.newest)
        self._outcomes = OutcomePublisher(self, world.roads)
        command_type = interface(self._kind.type_name)
        self.create_subscription(command_type, config.command_topic, self._on_command, qos.newest)
        self._publish(world.next_episode(config.first_episode))
        self.every(self.clock.step_seconds, self._step)

    def close(self) -> None:
        self._world.close()

    def _on_command(self, message: Any) -> None:
        self._command = self._kind.read(message)
        if not self.clock.coasts and stamp_of(message) == self._stamp:
            self._step()

    def _step(self) -> None:
        last, (controls, speed) = self._world.outcome, self._command
        if not last.ending:
            if not self._kind.has_pedals:
                controls = hold_speed(controls.steering, speed, last.speed)
            self._publish(self._world.step(Command(controls, speed)))
            return
        if not self.config.trains:
            ending = f"{Ending(last.ending).name.lower()} at step {last.step}"
            self.get_logger().info(f"Episode {last.episode}: {ending}, return {self._return:.0f}")
        self._publish(self._world.next_episode(last.episode + 1))

    def _publish(self, outcome: Outcome) -> None:
        self._stamp = stamp = next_stamp(self._stamp, self.config.period, outcome.step)
        self._return = self._return + outcome.reward if outcome.step else 0.0
        self._odom.publish(
            stamped(fill_odometry(self._odometry, *self._world.state[:3]), stamp, "map")
        )
        self._outcomes.publish(outcome, stamp)
        if self._is_watched:
            self._images.publish(image_message(self._world.render(), stamp, "camera"))


NODE = SimNode
