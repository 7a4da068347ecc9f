"""Steps Gazebo on request. It runs under Gazebo's own interpreter, so it imports nothing of ours.

It is two processes. The first only waits for its standard input to close, as it does however our
parent ends, and then clears up. A thread could not: Gazebo holds the GIL while it loads a world.
"""

import ctypes
import importlib.util
import io
import math
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

# Jetty's modules have no version in their names; Ionic's and Harmonic's do.
RELEASES = (("gz.math", "gz.sim"), ("gz.math8", "gz.sim9"), ("gz.math7", "gz.sim8"))
ACCELERATION = 7.0  # m/s^2, and braking too
SECONDS_TO_FULL_LOCK = 0.1
SETTLING_TICKS = 200
SUNK = 1e-5  # metres, so that tyres grip from the first tick
AT_REST = 1e-3  # m/s and rad/s
# Protobuf's field numbers, and a gz.msgs.Boolean that is true.
HEADER, PIXELS, STAMP, SECONDS, NANOSECONDS, TRUE = 1, 5, 1, 1, 2, b"\x10\x01"


def module_names() -> tuple[str, str]:
    for names in RELEASES:
        if importlib.util.find_spec("gz") and all(map(importlib.util.find_spec, names)):
            return names
    sys.exit("found no Python bindings for Gazebo")


def fields(message: bytes) -> dict[int, Any]:
    """A protobuf message that holds only integers, bytes and messages, by field number."""
    stream, found = io.BytesIO(message), {}

    def number() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * number()

    while stream.tell() < len(message):
        field, is_bytes = divmod(number(), 8)
        found[field] = stream.read(number()) if is_bytes else number()
    return found


class Topics:
    """Gazebo's transport, through its C interface: not every Harmonic has its Python one."""

    def __init__(self, linked_library: str) -> None:
        self.library = ctypes.CDLL(linked_library)
        self.library.gzTransportNodeCreate.restype = ctypes.c_void_p
        self.node = ctypes.c_void_p(self.library.gzTransportNodeCreate(None))
        self.callbacks: list[Any] = []

    def listen(self, topic: str, listener: Callable[[bytes], None]) -> None:
        pointer = ctypes.c_void_p
        kind = ctypes.CFUNCTYPE(None, pointer, ctypes.c_size_t, pointer, pointer)
        self.callbacks.append(kind(lambda data, size, *_: listener(ctypes.string_at(data, size))))
        self.library.gzTransportSubscribe(self.node, topic.encode(), self.callbacks[-1], None)

    def trigger(self, camera: str) -> None:
        """Within one process, the camera has heard this by the time that it returns."""
        topic, kind = f"/car/{camera}/trigger".encode(), b"gz.msgs.Boolean"
        self.library.gzTransportAdvertise(self.node, topic, kind)
        self.library.gzTransportPublish(self.node, topic, TRUE, kind)


def towards(value: float, target: float, step: float) -> float:
    return value + max(-step, min(step, target - value))


class Simulation:
    """Commands and poses go straight through Gazebo's entities, so none can be late or lost."""

    def __init__(self, car: dict[str, Any]) -> None:
        self.math, self.sim = map(importlib.import_module, module_names())
        self.car = car
        self.model: Any = None
        self.held_at: Any = None
        self.angle = self.speed = 0.0
        self.command = (0.0, 0.0)
        self.collided = False
        self.moves: dict[str, tuple[float, ...]] = {}
        self.fixture = self.sim.TestFixture(str(Path("world.sdf").absolute()))
        self.fixture.on_pre_update(self.drive)
        self.fixture.finalize()
        self.server = self.fixture.server()
        if not self.server.has_entity("dqn_driver_car", 0):
            sys.exit("the world did not load")
        self.topics = Topics(str(self.sim.__file__))
        self.topics.listen("/car/contacts", lambda _: setattr(self, "collided", True))
        self.frames = {name: queue.SimpleQueue[bytes]() for name in ("camera", "survey")}
        for name, frames in self.frames.items():
            self.topics.listen(f"/car/{name}", frames.put)

    def drive(self, info: Any, ecm: Any) -> None:
        self.now = info.sim_time.total_seconds()
        car, sim, tick = self.car, self.sim, self.car["tick"]
        if self.model is None:
            self.ecm = ecm
            world = sim.World(sim.world_entity(ecm))
            self.model = sim.Model(world.model_by_name(ecm, "dqn_driver_car"))
            self.body = sim.Link(self.model.link_by_name(ecm, "body"))
            self.sides = []
            for side, y in (("left", car["track"] / 2), ("right", -car["track"] / 2)):
                names = (f"{side}_steering_joint", f"{side}_rear_joint")
                steering, wheel = (sim.Joint(self.model.joint_by_name(ecm, n)) for n in names)
                steering.enable_position_check(ecm, True)
                self.sides.append((y, steering, wheel))
        while self.moves:
            name, (x, y, z, yaw) = self.moves.popitem()
            model = sim.Model(sim.World(sim.world_entity(ecm)).model_by_name(ecm, name))
            model.set_world_pose_cmd(ecm, self.math.Pose3d(x, y, z, 0, 0, yaw))
        if self.held_at is not None:
            self.model.set_world_pose_cmd(ecm, self.held_at)
        self.angle = towards(
            self.angle, self.command[0], car["limit"] * tick / SECONDS_TO_FULL_LOCK
        )
        self.speed = towards(self.speed, self.command[1], ACCELERATION * tick)
        curvature = math.tan(self.angle) / car["wheelbase"]
        for y, steering, wheel in self.sides:
            angle = math.atan2(curvature * car["wheelbase"], 1 - curvature * y)
            steering.set_velocity(ecm, [(angle - (steering.position(ecm) or [0])[0]) / tick])
            wheel.set_velocity(ecm, [self.speed * (1 - curvature * y) / car["radius"]])

    def run(self, ticks: int) -> None:
        if ticks and not self.server.run(True, ticks, False):
            sys.exit("the world would not run")

    def pose(self) -> Any:
        return self.body.world_pose(self.ecm)

    def look(self, camera: str, patience: float | None = None) -> tuple[Any, ...]:
        """Runs one more tick, and reports how things then stand."""
        before, tick = self.pose(), self.car["tick"]
        self.topics.trigger(camera)
        self.run(1)
        taken = -math.inf
        while taken < self.now - tick / 2:
            image = fields(self.frames[camera].get(timeout=patience))
            stamp = fields(fields(image[HEADER])[STAMP])
            taken = stamp.get(SECONDS, 0) + stamp.get(NANOSECONDS, 0) / 1e9
        collided, self.collided = self.collided, False
        # Gazebo's own velocities keep their last value when a car comes to a dead stop.
        pose = self.pose()
        turn = math.remainder(pose.yaw() - before.yaw(), math.tau)
        heading = before.yaw() + turn / 2
        moved = pose.pos() - before.pos()
        ahead = moved.x() * math.cos(heading) + moved.y() * math.sin(heading)
        return (pose.x(), pose.y(), pose.yaw()), ahead / tick, turn / tick, collided, image[PIXELS]

    def move_models(self, places: dict[str, tuple[float, ...]]) -> None:
        self.moves |= places

    def advance(self, angle: float, speed: float) -> tuple[Any, ...]:
        self.command = angle, speed
        self.run(self.car["ticks"] - 1)
        return self.look("camera")

    def place(self, x: float, y: float, yaw: float, camera: str) -> tuple[Any, ...]:
        """A teleport keeps the velocity, so the car is held there, braked, until it has none."""
        self.held_at = self.math.Pose3d(x, y, -SUNK, 0, 0, yaw)
        self.angle, self.speed, self.command = 0.0, 0.0, (0.0, 0.0)
        for _ in range(SETTLING_TICKS):
            self.run(1)
            drift = self.held_at.inverse() * self.pose()
            if drift.pos().length() + drift.rot().euler().length() < AT_REST * self.car["tick"]:
                break
        # The renderer misses a trigger while it starts, or while it ends another camera's frame.
        patience, self.collided = 0.05, False
        while True:
            try:
                state = self.look(camera, patience)
            except queue.Empty:
                patience *= 1.2
            else:
                self.held_at = None
                return state


def serve(parent: Connection, folder: str) -> None:
    files, car = parent.recv()
    parent.send((os.getpid(), folder))
    os.chdir(folder)
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")
    os.environ["GZ_SIM_RESOURCE_PATH"] = f"{folder}:{os.environ.get('GZ_SIM_RESOURCE_PATH', '')}"
    if "window.config" in files:
        subprocess.Popen(["gz", "sim", "-g", "--gui-config", f"{folder}/window.config"])
    os.environ.pop("DISPLAY", None)  # so that the cameras draw through EGL, on any desktop
    # Gazebo writes logs under the home folder, where instances would share them.
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ["HOME"] = folder
    simulation = Simulation(car)
    while True:
        request, *arguments = parent.recv()
        parent.send(getattr(simulation, request)(*arguments))


def main() -> None:
    if sys.argv[1] == "--probe":
        module_names()
        return
    parent = Connection(int(sys.argv[1]))
    folder = tempfile.mkdtemp(prefix="dqn_driver_gazebo_")
    if not (worker := os.fork()):
        try:
            os.setpgid(0, 0)
            serve(parent, folder)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    try:
        os.setpgid(worker, worker)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        parent.close()
        sys.stdin.read()
    finally:
        os.killpg(worker, signal.SIGKILL)
        os.waitpid(worker, 0)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
