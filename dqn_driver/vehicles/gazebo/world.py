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
        if self.settings.obstacles:
            self._show_things(start)
        return self._on_map(self._gazebo.place(_moved(start, -self._origin)))

    def advance(self, command: Command) -> CarState:
        if self.settings.obstacles:
            self._show_things(self.state.pose)
        return self._on_map(self._gazebo.advance(command.controls.steering, command.speed))

    def render(self) -> np.ndarray:
        return self._gazebo.image

    def close(self) -> None:
        self._gazebo.close()

    def _show_things(self, car: Pose) -> None:
        moves = self._stock.moves(self.things, complex(car.x, car.y), complex(*self._origin))
        self._gazebo.move_models(moves)

    def _on_map(self, state: CarState) -> CarState:
        return state._replace(pose=_moved(state.pose, self._origin))


def _moved(pose: Pose, by: np.ndarray) -> Pose:
    return Pose(pose.x + float(by[0]), pose.y + float(by[1]), pose.yaw)
