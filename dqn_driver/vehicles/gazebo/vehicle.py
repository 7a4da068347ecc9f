"""Gazebo as a vehicle."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqn_driver.core.errors import refuse_if
from dqn_driver.core.settings import setting
from dqn_driver.task.settings import ObstacleSettings
from dqn_driver.vehicles.vehicle import RosGraph, SimulatedVehicle, VehicleSettings

if TYPE_CHECKING:
    from dqn_driver.vehicles.world import World

DEFAULTS = {
    # A step costs dozens of the built-in simulator's, so more is made of each.
    "updates_per_step": 1.0,
    "validation_episodes": 15,
    "guide_delay": 0.05,  # half the time that its steering takes
    "skill_reward": 0.6,  # on a tight track, no car stays as near the centre as in the town
}


class GazeboSettings(VehicleSettings):
    """Gazebo"""

    world: str = setting(
        "", "An SDF world, whose roads `map` gives; else one is built from the map."
    )
    gui: bool = setting(False, "Open Gazebo's window.")


class GazeboVehicle(SimulatedVehicle):
    owns = (*SimulatedVehicle.owns, ObstacleSettings, GazeboSettings)

    def world(self) -> "World":
        from dqn_driver.vehicles.gazebo.world import GazeboWorld  # a car need not load Shapely

        return GazeboWorld(self.settings)

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | DEFAULTS

    def probe(
        self, given: Mapping[str, Any], look: Callable[[], AbstractContextManager[RosGraph]]
    ) -> dict[str, Any]:
        from dqn_driver.vehicles.gazebo.installation import find_gazebo
        from dqn_driver.vehicles.gazebo.world_file import read_world

        find_gazebo()
        if self.settings.world:
            refuse_if("map" not in given, "world:= needs its roads too; add map:=FILE")
            read_world(Path(self.settings.world))
        return {}
