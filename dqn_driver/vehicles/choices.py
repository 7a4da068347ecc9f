"""Each `vehicle:=`."""

from dqn_driver.core.parts import import_named
from dqn_driver.vehicles.airsim.vehicle import AirSim
from dqn_driver.vehicles.gazebo.vehicle import GazeboVehicle
from dqn_driver.vehicles.gymnasium.vehicle import Gymnasium
from dqn_driver.vehicles.sim.vehicle import Sim
from dqn_driver.vehicles.vehicle import Vehicle
from dqn_driver.vehicles.wired.vehicle import AckermannVehicle, TwistStampedVehicle, TwistVehicle

VEHICLES: dict[str, type[Vehicle]] = {
    "sim": Sim,
    "gazebo": GazeboVehicle,
    "airsim": AirSim,
    "ackermann": AckermannVehicle,
    "twist": TwistVehicle,
    "twist_stamped": TwistStampedVehicle,
    "gymnasium": Gymnasium,
}


def vehicle_type(name: str) -> type[Vehicle]:
    return VEHICLES.get(name) or import_named(name, Vehicle)
