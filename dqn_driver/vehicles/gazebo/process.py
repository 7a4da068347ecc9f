"""A headless Gazebo with one car in it, stepped in lock step."""

import contextlib
import math
import os
import re
import shutil
import signal
import subprocess
import tempfile
import uuid
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.task.pose import Pose
from dqn_driver.task.roads import RoadMap
from dqn_driver.vehicles.car_world import CarState
from dqn_driver.vehicles.gazebo import car_model, diagnosis, fit
from dqn_driver.vehicles.gazebo.built_world import built_world
from dqn_driver.vehicles.gazebo.installation import find_gazebo
from dqn_driver.vehicles.gazebo.obstacles import Places, obstacle_models
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings
from dqn_driver.vehicles.gazebo.window import window_config
from dqn_driver.vehicles.gazebo.world_file import fit_out, read_world

LONGEST_TICK = 0.02
START_SECONDS, STEP_SECONDS = 120.0, 30.0


class Gazebo:
    image: np.ndarray  # RGB, of the same instant as the last CarState

    def __init__(self, settings: GazeboSettings, roads: RoadMap) -> None:
        self._settings, self._roads = settings, roads
        installation = find_gazebo()
        if settings.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise UserError("Gazebo's window needs a display; set DISPLAY, or leave out gui:=true")
        ticks = math.ceil(settings.period / LONGEST_TICK - 1e-9)
        car = {
            "ticks": ticks,
            "tick": settings.period / ticks,
            "wheelbase": settings.wheelbase,
            "limit": settings.steering_limit,
            "track": car_model.wheel_track(settings),
            "radius": car_model.wheel_radius(settings),
        }
        sdf, files = read_world(Path(settings.world)) if settings.world else built_world(roads)
        model = car_model.car_model(settings, fit.survey_height(roads))
        if settings.obstacles:
            things, meshes = obstacle_models(settings)
            sdf.findall("world")[0].extend(things)
            files |= meshes
        files["world.sdf"] = fit_out(sdf, model, roads, car["tick"], settings.gui)
        if settings.gui:
            files["window.config"] = window_config(roads)
        # More threads draw so small an image no sooner, and take cores from the learner.
        environment = {"LP_NUM_THREADS": "0", **installation.environment}
        environment |= {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"dqn_driver_{uuid.uuid4().hex}"}
        environment.pop("GZ_RELAY", None)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._worker: tuple[int, str] | None = None
        self._server, theirs = Pipe()
        with theirs:
            self._keeper = subprocess.Popen(
                [*installation.server, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                env=environment,
                start_new_session=True,  # out of the reach of Ctrl-C
            )
        try:
            self._worker = self._ask((files, car))
            self.place(fit.stations(roads)[0])
            if file := diagnosis.file_not_drawn(self._logged(), files):
                raise UserError(f"the world needs {file}, which is missing or broken; restore it")
            if settings.world:
                self._check_fit()
        except BaseException:
            self.close()
            raise

    def place(self, pose: Pose) -> CarState:
        """Puts the car there, at rest and with its wheels straight."""
        return self._move("place", *map(float, pose), "camera")

    def advance(self, steering: float, speed: float) -> CarState:
        """Drives for one period. Steering is from -1 to 1, positive to the right."""
        if not math.isfinite(steering + speed):
            raise ValueError(f"cannot drive with steering {steering} and speed {speed}")
        angle = -max(-1.0, min(1.0, steering)) * self._settings.steering_limit
        return self._move("advance", float(angle), float(speed))

    def move_models(self, places: Places) -> None:
        """They are there by the next image."""
        if places:
            self._ask(("move_models", places))

    def _check_fit(self) -> None:
        poses = fit.stations(self._roads)
        answers = [self._ask(("place", *pose, "survey")) for pose in poses]
        *_, collisions, views = zip(*answers, strict=True)
        if problem := fit.misfit(self._roads, poses, collisions, views):
            raise UserError(
                f"the world {self._settings.world} does not fit the map: {problem}; "
                "check that they are of the same track, and check map_scale and map_offset"
            )

    def close(self) -> None:
        if self._server.closed:
            return
        self._server.close()
        self._keeper.communicate()  # closing its input is the signal to clear up
        if self._keeper.returncode and self._worker:  # it was killed before it could
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._worker[0], signal.SIGKILL)
            shutil.rmtree(self._worker[1], ignore_errors=True)
        self._log.close()

    def _move(self, *request: str | float) -> CarState:
        pose, speed, yaw_rate, collided, pixels = self._ask(request)
        shape = self._settings.camera_height, self._settings.camera_width, 3
        self.image = np.frombuffer(pixels, np.uint8).reshape(shape).copy()
        return CarState(Pose(*pose), speed, yaw_rate, collided)

    def _ask(self, request: tuple[Any, ...]) -> Any:
        has_started = hasattr(self, "image")
        seconds = STEP_SECONDS if has_started else START_SECONDS
        if self._server.closed:
            raise UserError("Gazebo has stopped; start the run again")
        try:
            self._server.send(request)
            if self._server.poll(seconds):
                return self._server.recv()
            problem = f"gave no answer for {seconds:g} s"
        except (EOFError, OSError):
            problem = "stopped"
        log = self._logged()
        self.close()
        if has_started:
            raise UserError(f"Gazebo {problem} in mid-run; check free memory, and resume the run")
        raise UserError(diagnosis.why_not_started(log, problem))

    def _logged(self) -> str:
        log = os.pread(self._log.fileno(), 2**20, 0).decode(errors="replace")
        return re.sub(r"\x1b\[[\d;]*m", "", log)
