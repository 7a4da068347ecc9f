"""The settings of training through a vehicle's own topics."""

from dqn_driver.core.settings import setting
from dqn_driver.vehicles.vehicle import VehicleSettings

BY_HAND = "human"
GAMEPAD_TOPIC = "/joy"
TELEPORT = "simulation_interfaces/srv/SetEntityState"
RESET_TYPES = ("std_srvs/srv/Trigger", "std_srvs/srv/Empty", TELEPORT)


class WiredSettings(VehicleSettings):
    """Training on a ROS vehicle"""

    reset: str = setting(
        BY_HAND, "What gets the car back to a start: `human`, or the name of a service."
    )
    reset_entity: str = setting("", "The car's name in the simulator, for `SetEntityState`.")
    unaided_seconds: float = setting(
        120.0, "With no map, the run ends once nobody has been needed for this long.", 1, 86_400
    )
    wait_seconds: float = setting(
        300.0, "The run ends once the car has stood waiting for this long.", 1, 10**6
    )
