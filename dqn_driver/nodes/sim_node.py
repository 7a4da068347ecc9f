"""The built-in simulator as a vehicle. It judges its own episodes, as its Gymnasium form does."""

from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, JointState

from dqn_driver.config.policy import CameraSettings
from dqn_driver.config.run import RunSettings, WiringSettings
from dqn_driver.config.task import ChassisSettings, MapSettings, SimulatorSettings, TaskSettings
from dqn_driver.nodes import topics
from dqn_driver.nodes.base import DriverNode
from dqn_driver.nodes.commands import COMMAND_TYPES, interface, read_command
from dqn_driver.nodes.map_view import MapView
from dqn_driver.nodes.messages import (
    fill_odometry,
    image_message,
    numbers_message,
    stamp_of,
    stamped,
)
from dqn_driver.perception.stacker import FRESH_START
from dqn_driver.sim.simulator import Simulator, Split
from dqn_driver.task.controls import hold_speed
from dqn_driver.task.referee import Ending
from dqn_driver.vehicles.gate import STOP


class SimNode(DriverNode):
    SECTIONS = (
        RunSettings,
        WiringSettings,
        MapSettings,
        TaskSettings,
        ChassisSettings,
        SimulatorSettings,
        CameraSettings,
    )

    def start(self) -> None:
        config = self.config
        self._simulator = Simulator(config)
        self._period = round(config.period * 1e9)
        self._stamp = 0
        self._command = STOP
        self._odometry = Odometry(child_frame_id="base_link")
        newest, command_type = topics.newest(config), interface(COMMAND_TYPES[config.vehicle])
        self._images = self.create_publisher(Image, config.image_topic, newest)
        self._odom = self.create_publisher(Odometry, config.odom_topic, newest)
        self._outcomes = self.create_publisher(JointState, topics.OUTCOME, topics.every(config))
        self.create_subscription(command_type, config.command_topic, self._on_command, newest)
        self._view = MapView(self, self._simulator.roads.segments)
        self._reset(config.first_episode)
        if not config.lockstep:
            self.every(config.period, self._step)

    def _on_command(self, message: Any) -> None:
        self._command = read_command(self.config.vehicle, message, self.config)
        if self.config.lockstep and stamp_of(message) == self._stamp:
            self._step()

    def _step(self) -> None:
        outcome, (controls, speed) = self._simulator.outcome, self._command
        if outcome.ending and self.config.mode == "drive":
            ending = Ending(outcome.ending).name.lower()
            self.get_logger().info(
                f"Episode {outcome.episode}: {ending} at step {outcome.step}, return "
                f"{self._return:.0f}"
            )
        if outcome.ending:
            self._reset(outcome.episode + 1)
            return
        if not self.config.has_pedals:
            controls = hold_speed(controls.steering, speed, outcome.speed)
        self._return += self._simulator.step(controls).reward
        self._publish(self._period)

    def _reset(self, episode: int) -> None:
        self._return = 0.0
        self._simulator.reset(Split.of(self.config).rng(self.config.seed, episode), episode)
        self._publish(FRESH_START * self._period)

    def _publish(self, elapsed: int) -> None:
        self._stamp += elapsed
        car = self._simulator.car
        fill_odometry(self._odometry, car.pose, car.speed, car.yaw_rate)
        self._odom.publish(stamped(self._odometry, self._stamp, "map"))
        self._outcomes.publish(numbers_message(self._simulator.outcome, self._stamp))
        self._view.saw(self._simulator.outcome)
        if self.config.observation == "camera" or self.config.teacher:
            self._images.publish(image_message(self._simulator.render(), self._stamp, "camera"))


NODE = SimNode
