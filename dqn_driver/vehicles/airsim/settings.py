"""The settings of AirSim."""

from dqn_driver.core.settings import setting
from dqn_driver.vehicles.vehicle import VehicleSettings


class AirSimSettings(VehicleSettings):
    """AirSim"""

    airsim_vehicle: str = setting("", "Which car, if the bridge has several.")
    airsim_camera: str = setting("", "Which camera, if the car has several.")
    reset_service: str = setting("/airsim_node/reset", "The bridge's reset service.")
    rpc_host: str = setting("127.0.0.1", "The simulator's address, for teleports and collisions.")
    rpc_port: int = setting(41451, "Its RPC port.", 1, 65535)
    rpc_timeout: float = setting(3.0, "Seconds allowed for each call.", 0.05, 600)
    roll_speed: float = setting(1.0, "Speed reached before an episode is recorded, in m/s.", 0, 60)
