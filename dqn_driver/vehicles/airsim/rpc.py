"""The few msgpack-RPC calls that the bridge lacks, each with a deadline."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgpack

from dqn_driver.core.errors import UserError
from dqn_driver.task.actions import STOP
from dqn_driver.task.pose import Pose
from dqn_driver.vehicles.airsim.axes import to_map, to_ned, yaw_of
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.airsim.structs import (
    CAR_CONTROLS,
    COLLISION,
    POSE,
    from_wire,
    pose_struct,
    to_wire,
)

REQUEST, REPLY = 0, 1
MAX_MESSAGE_BYTES = 2**20


class RpcError(UserError):
    """The simulator did not answer, or refused."""


def pose_from(struct: dict[str, Any]) -> tuple[Pose, float]:
    """The pose on the map, and AirSim's own z."""
    w, x, y, z = struct["orientation"].values()
    north, east, down = map(float, struct["position"].values())
    return to_map("ned", (north, east, down), yaw_of(x, y, z, w)), down


class RpcClient:
    def __init__(self, settings: AirSimSettings) -> None:
        self._settings = settings
        self._vehicle = settings.airsim_vehicle
        self._socket: socket.socket | None = None
        self._calls = 0
        self.array_structs = False

    def call(self, method: str, *arguments: object) -> Any:
        with self._failing_as(method):
            error, result = self._exchange(method, arguments)
            if error is not None:
                raise ValueError(error)
            return result

    def reset(self) -> None:
        self.call("reset")
        self.set_control(True)

    def has_control(self) -> bool:
        return bool(self.call("isApiControlEnabled", self._vehicle))

    def set_control(self, enabled: bool) -> None:
        """A change lets go of the brake."""
        self.call("enableApiControl", enabled, self._vehicle)

    def brake(self) -> None:
        """Call `pose` first, to learn the form of the structs."""
        flags = {"handbrake": False, "is_manual_gear": False, "gear_immediate": True}
        struct = to_wire(CAR_CONTROLS, STOP.controls._asdict() | flags, self.array_structs)
        self.call("setCarControls", struct, self._vehicle)

    def pose(self) -> tuple[Pose, float]:
        reply = self.call("simGetVehiclePose", self._vehicle)
        # The server's version number does not tell the two forms apart; only a reply does.
        self.array_structs = isinstance(reply, list)
        with self._failing_as("simGetVehiclePose"):
            return pose_from(from_wire(POSE, reply))

    def teleport(self, pose: Pose, z: float, pitch: float = 0.0) -> None:
        """Call `pose` first, to learn the form of the structs."""
        struct = to_wire(POSE, pose_struct(to_ned(pose), z, pitch), self.array_structs)
        self.call("simSetVehiclePose", struct, True, self._vehicle)

    def last_collision(self) -> int:
        """Simulator time of the latest hit. Unlike `has_collided`, no other reader can steal it."""
        reply = self.call("simGetCollisionInfo", self._vehicle)
        with self._failing_as("simGetCollisionInfo"):
            return int(from_wire(COLLISION, reply)["time_stamp"])

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _exchange(self, method: str, arguments: tuple[object, ...]) -> tuple[object, Any]:
        settings = self._settings
        deadline = time.monotonic() + settings.rpc_timeout
        if self._socket is None:
            self._socket = socket.create_connection(
                (settings.rpc_host, settings.rpc_port), settings.rpc_timeout
            )
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._calls = (self._calls + 1) % 2**31
        self._socket.sendall(msgpack.packb([REQUEST, self._calls, method, arguments]))
        replies = msgpack.Unpacker(max_buffer_size=MAX_MESSAGE_BYTES, unicode_errors="replace")
        while (left := deadline - time.monotonic()) > 0:
            self._socket.settimeout(left)
            if not (data := self._socket.recv(65536)):
                raise ConnectionError("the connection closed")
            replies.feed(data)
            for kind, call, error, result in replies:
                if (kind, call) == (REPLY, self._calls):
                    return error, result
        raise TimeoutError("timed out")

    @contextmanager
    def _failing_as(self, method: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, TypeError, msgpack.UnpackException) as error:
            self.close()
            address = f"{self._settings.rpc_host}:{self._settings.rpc_port}"
            raise RpcError(f"AirSim's RPC at {address} failed on {method} ({error})") from error
