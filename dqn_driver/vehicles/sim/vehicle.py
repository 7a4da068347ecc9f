"""The built-in simulator as a vehicle."""

from dqn_driver.core.settings import setting
from dqn_driver.task.settings import ObstacleSettings
from dqn_driver.vehicles.commands import JoyCommand
from dqn_driver.vehicles.vehicle import SimulatedVehicle, VehicleSettings


class SimulatorSettings(VehicleSettings):
    """Built-in simulator"""

    sim_delay: float = setting(0.1, "Seconds before a command takes effect.", 0, 2)
    sim_grip: float = setting(9.8, "Largest sideways acceleration, in m/s^2.", 0.5, 50)
    sim_steering_gain: float = setting(1.0, "Wheel angle, over what `steering_limit` says.", 0.1, 4)
    sim_steering_lag: float = setting(0.12, "Time constant of the steering, in seconds.", 0.001, 5)
    sim_track: str = setting(
        "street",
        "What marks the road; a small `car` brings walls or tape.",
        choices=("street", "walls", "tape"),
    )
    sim_light: str = setting("day", "The time of day.", choices=("day", "dusk"))
    sim_variety: float = setting(
        0.0, "How much light, shade, roads, camera, grip and delay vary.", 0, 1
    )


class Sim(SimulatedVehicle):
    owns, command = (*SimulatedVehicle.owns, ObstacleSettings, SimulatorSettings), JoyCommand
    has_light_world = True
