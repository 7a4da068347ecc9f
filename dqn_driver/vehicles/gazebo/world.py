"""The driving task in Gazebo."""

import numpy as np

from dqn_driver.task.actions import Command
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.car_world import CarState, CarWorld
from dqn_driver.vehicles.gazebo.process import Gazebo
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings


class GazeboWorld(CarWorld):
    def __init__(self, settings: GazeboSettings) -> None:
        super().__init__(settings)
        self._gazebo = Gazebo(settings, self.roads)

    def place(self, start: Pose, rng: np.random.Generator) -> CarState:
        return self._gazebo.place(start)

    def advance(self, command: Command) -> CarState:
        return self._gazebo.advance(command.controls.steering, command.speed)

    def render(self) -> np.ndarray:
        return self._gazebo.image

    def close(self) -> None:
        self._gazebo.close()
