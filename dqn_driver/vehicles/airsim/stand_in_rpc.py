"""The stand-in's msgpack-RPC server, as strict about arguments and struct forms as AirSim."""

import contextlib
import json
import socket
import socketserver
import threading
from collections.abc import Callable
from typing import Any

import msgpack

from dqn_driver.core.errors import UserError
from dqn_driver.core.settings import values_in
from dqn_driver.task.actions import Controls
from dqn_driver.task.settings import MapSettings
from dqn_driver.vehicles.airsim.axes import to_ned
from dqn_driver.vehicles.airsim.forks import Fork
from dqn_driver.vehicles.airsim.rpc import MAX_MESSAGE_BYTES, REPLY, pose_from
from dqn_driver.vehicles.airsim.stand_in_world import StandInWorld
from dqn_driver.vehicles.airsim.structs import (
    CAR_CONTROLS,
    COLLISION,
    POSE,
    VECTOR,
    Struct,
    from_wire,
    pose_struct,
    to_wire,
    vector,
)
from dqn_driver.vehicles.airsim.vehicle import STAND_IN_MAP

KINEMATICS: Struct = POSE | {
    f"{kind}_{rate}": VECTOR
    for rate in ("velocity", "acceleration")
    for kind in ("linear", "angular")
}
CAR_STATE: Struct = {
    **dict.fromkeys(["speed", "gear", "rpm", "maxrpm", "handbrake"]),
    "kinematics_estimated": KINEMATICS,
    "timestamp": None,
}
GEO_POINT: Struct = dict.fromkeys(["latitude", "longitude", "altitude"])
ENVIRONMENT: Struct = {
    "position": VECTOR,
    "geo_point": GEO_POINT,
    "gravity": VECTOR,
    **dict.fromkeys(["air_pressure", "temperature", "air_density"]),
}
GNSS: Struct = {
    "geo_point": GEO_POINT,
    **dict.fromkeys(["eph", "epv"]),
    "velocity": VECTOR,
    **dict.fromkeys(["fix_type", "time_utc"]),
}
GPS: Struct = {"time_stamp": None, "gnss": GNSS, "is_valid": None}


class StandInServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(
        self, port: int, world: StandInWorld, fork: Fork, vehicle: str, settings: dict[str, Any]
    ) -> None:
        super().__init__(("127.0.0.1", port), _Connection)
        self._world, self._fork, self._vehicle = world, fork, vehicle
        self._general: dict[str, Callable[..., object]] = {
            "ping": lambda: True,
            "getServerVersion": lambda: fork.server_version,
            "getMinRequiredClientVersion": lambda: fork.server_version,
            "getSettingsString": lambda: json.dumps(settings),
            "listVehicles": lambda: [vehicle],
            "reset": world.reset,
            "simPause": lambda paused: setattr(world, "paused", paused),
            "simIsPaused": lambda: world.paused,
            # Cosys-AirSim's bridge asks for these as it starts.
            "simListInstanceSegmentationObjects": list,
            "simGetInstanceSegmentationColorMap": list,
            "simListInstanceSegmentationPoses": lambda _ned, _visible: [],
        }
        # These take the vehicle's name last.
        self._per_vehicle: dict[str, Callable[..., object]] = {
            "enableApiControl": world.set_api_control,
            "isApiControlEnabled": lambda: world.api_control,
            "simGetVehiclePose": lambda: self._out(POSE, self._pose()),
            "simSetVehiclePose": lambda pose, _: world.teleport(*pose_from(self._in(POSE, pose))),
            "simSetKinematics": lambda _state, _: None,  # as in AirSim, this moves no car
            "simGetCollisionInfo": self._read_collision,
            "getCarState": self._car_state,
            "setCarControls": self._set_controls,
            # Cosys-AirSim's bridge may ask for this as it starts, from a flag that it never set.
            "simSetCameraPose": lambda _camera, _pose: None,
            "armDisarm": lambda _: True,
            "simGetGroundTruthEnvironment": lambda: self._out(ENVIRONMENT, {}),
            "getGpsData": lambda _: self._out(GPS, {"time_stamp": world.stamp, "is_valid": False}),
            "simGetImages": lambda requests: [self._image(request) for request in requests],
        }

    def answer(self, method: str, arguments: list[Any]) -> tuple[str | None, object]:
        """An error or a result."""
        try:
            with self._world.lock:
                self._world.tick()
                if method in self._general:
                    return None, self._general[method](*arguments)
                *arguments, vehicle = arguments
                if vehicle not in ("", self._vehicle):
                    raise ValueError(f"there is no vehicle {vehicle!r}")
                return None, self._per_vehicle[method](*arguments)
        except (KeyError, TypeError, ValueError) as error:
            return f"{method}: {error!r}", None

    def _in(self, struct: Struct, value: object) -> Any:
        if isinstance(value, list) != self._fork.array_structs:
            raise TypeError("a struct came in the wrong form")
        return from_wire(struct, value)

    def _out(self, struct: Struct, value: object) -> object:
        return to_wire(struct, value, self._fork.array_structs)

    def _pose(self) -> dict[str, Any]:
        return pose_struct(to_ned(self._world.car.pose), self._world.z)

    def _read_collision(self) -> object:
        world = self._world
        hit, world.has_collided = world.has_collided, False
        record = {"time_stamp": world.collision_stamp, "object_name": world.collision_with}
        return self._out(COLLISION, record | {"has_collided": hit})

    def _car_state(self) -> object:
        world = self._world
        kinematics = self._pose() | {"linear_velocity": vector(*world.velocity)}
        state = {"speed": world.car.speed, "handbrake": False, "timestamp": world.stamp}
        return self._out(CAR_STATE, state | {"kinematics_estimated": kinematics})

    def _image(self, request: dict[str, Any]) -> object:
        """In the map form alone, as Cosys-AirSim's bridge asks for it."""
        if request["image_type"] or request["compress"] or request["pixels_as_float"]:
            raise ValueError("the stand-in has only raw Scene images")
        image, pose = self._world.render(), self._pose()
        return request | {
            "image_data_uint8": image.tobytes(),
            "image_data_float": [],
            "camera_position": pose["position"],
            "camera_orientation": pose["orientation"],
            "time_stamp": self._world.now if self._world.paused else self._world.stamp,
            "message": "",
            "width": image.shape[1],
            "height": image.shape[0],
        }

    def _set_controls(self, struct: object) -> None:
        controls = self._in(CAR_CONTROLS, struct)
        self._world.command(Controls(*(controls[name] for name in Controls._fields)))


class _Connection(socketserver.BaseRequestHandler):
    server: StandInServer

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        requests = msgpack.Unpacker(max_buffer_size=MAX_MESSAGE_BYTES)
        with contextlib.suppress(OSError, ValueError, TypeError, msgpack.UnpackException):
            while data := self.request.recv(65536):
                requests.feed(data)
                for _, call, method, arguments in requests:
                    self.request.sendall(
                        msgpack.packb([REPLY, call, *self.server.answer(method, arguments)])
                    )


def serve(settings: Any, world: StandInWorld, fork: Fork) -> None:
    """In the background, until this process ends."""
    camera = {"X": settings.camera_ahead, "Y": 0, "Z": -1, "Pitch": 0, "Roll": 0, "Yaw": 0}
    capture = {"Width": settings.camera_width, "Height": settings.camera_height}
    camera["CaptureSettings"] = [capture | {"ImageType": 0, "FOV_Degrees": settings.sim_fov}]
    car = {"VehicleType": "PhysXCar", "Cameras": {settings.airsim_camera: camera}}
    its_settings = {
        "SettingsVersion": 2.0,
        "SimMode": "Car",
        "ClockSpeed": world.clock_speed,
        "Vehicles": {settings.airsim_vehicle: car},
        STAND_IN_MAP: values_in(MapSettings, settings),
    }
    try:
        server = StandInServer(
            settings.rpc_port, world, fork, settings.airsim_vehicle, its_settings
        )
    except OSError as error:
        raise UserError(
            f"cannot serve RPC on port {settings.rpc_port}: {error.strerror}"
        ) from error
    threading.Thread(target=server.serve_forever, daemon=True).start()
