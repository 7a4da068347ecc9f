"""The driving task in Gazebo."""

import numpy as np

from dqn_driver.task.actions import Command
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap
from dqn_driver.vehicles.car_world import CarState, CarWorld
from dqn_driver.vehicles.gazebo.obstacles import Stock
from dqn_driver.vehicles.gazebo.process import Gazebo
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings


class GazeboWorld(CarWorld):
    def __init__(self, settings: GazeboSettings) -> None:
        super().__init__(settings)
        # A user's world is in the map's own coordinates; one that is built need not be.
        self._origin = self.roads.origin * (not settings.world)
        self._stock = Stock()
        self._gazebo = Gazebo(
            settings, RoadMap(self.roads.segments - self._origin, self.roads.widths)
        )

    def place(self, start: Pose, rng: np.random.Generator) -> CarState:
        self._pose = start
        self._show_things()
        return self._on_map(self._gazebo.place(_moved(start, -self._origin)))

    def advance(self, command: Command) -> CarState:
        self._show_things()
        state = self._on_map(self._gazebo.advance(command.controls.steering, command.speed))
        self._pose = state.pose
        return state

    def render(self) -> np.ndarray:
        return self._gazebo.image

    def close(self) -> None:
        self._gazebo.close()

    def _show_things(self) -> None:
        if self.settings.obstacles:
            car, origin = complex(*self._pose[:2]), complex(*self._origin)
            self._gazebo.move_models(self._stock.moves(self.things, car, origin))

    def _on_map(self, state: CarState) -> CarState:
        return state._replace(pose=_moved(state.pose, self._origin))


def _moved(pose: Pose, by: np.ndarray) -> Pose:
    return Pose(pose.x + float(by[0]), pose.y + float(by[1]), pose.yaw)
