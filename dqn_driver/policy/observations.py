"""The Observation interface: the shape of what a policy sees, its source and its transform."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.parts import Part
from dqn_driver.policy.settings import CameraSettings
from dqn_driver.policy.stacker import NO_VIEW
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Outcome
from dqn_driver.task.settings import MapSettings

NO_LANE = np.zeros((1, 3, 1), np.float32)


class Scene(Protocol):
    """A simulated world, as it stands."""

    outcome: Outcome

    def render(self) -> np.ndarray: ...


class Observation(Part):
    """A vector, just as the vehicle gives it."""

    settings: CameraSettings
    roles: tuple[str, ...] = ()  # the nodes that make stacks of it; with none, the vehicle does
    is_image = needs_map = False

    def defaults(self) -> dict[str, Any]:
        return {"stack_depth": 1, "standardise": False}

    def check(self) -> None:
        refuse_if(not self.settings.vector_size, "this vehicle gives images, not a vector")

    def read(self, scene: Scene) -> np.ndarray:
        return scene.render()

    def frame(self, seen: np.ndarray) -> np.ndarray:
        if np.size(seen) != self.settings.vector_size:
            raise UserError(
                f"this policy sees {self.settings.vector_size} numbers, not {np.shape(seen)}"
            )
        return np.asarray(seen, np.float32).reshape(self.settings.frame_shape)

    def view(self, seen: np.ndarray) -> np.ndarray:
        return NO_VIEW


class Camera(Observation):
    owns, roles, is_image = (CameraSettings,), ("camera",), True

    def defaults(self) -> dict[str, Any]:
        return {}

    def check(self) -> None:
        seen = self.settings
        refuse_if(seen.vector_size, "this vehicle gives a vector, not images")
        if seen.crop_top + seen.crop_rows > seen.camera_height:
            raise UserError("crop_top + crop_rows must not exceed camera_height")
        if seen.crop_left + seen.crop_columns > seen.camera_width:
            raise UserError("crop_left + crop_columns must not exceed camera_width")

    def frame(self, seen: np.ndarray) -> np.ndarray:
        from dqn_driver.policy.preprocess import order_of, shrink  # most nodes need no OpenCV

        seen = np.atleast_3d(seen)
        if seen.dtype != np.uint8 or seen.shape[2:] not in ((1,), (3,), (4,)):
            raise UserError(
                f"an image must be uint8 (height, width, 3), not {seen.dtype} {seen.shape}"
            )
        return shrink(self.settings, seen, order_of(seen))

    def view(self, seen: np.ndarray) -> np.ndarray:
        from dqn_driver.policy.preprocess import order_of, view_of

        return view_of(self.settings, seen, order_of(seen))


class Lane(Observation):
    settings: Any
    owns, roles, needs_map = (MapSettings,), ("lane",), True

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"vector_size": NO_LANE.size}

    def check(self) -> None:
        refuse_if(
            self.settings.action_size, "observation:=lane needs a car on a map, not Gymnasium"
        )

    def read(self, scene: Scene) -> np.ndarray:
        state = self.sensor(Pose(scene.outcome.x, scene.outcome.y, scene.outcome.yaw))
        return NO_LANE if state is None else state

    @cached_property
    def sensor(self) -> Callable[[Pose], np.ndarray | None]:
        from dqn_driver.task.lane import LaneSensor  # most nodes need no Shapely
        from dqn_driver.task.maps import load_map

        return LaneSensor(self.settings, load_map(self.settings))


def observation_of(settings: CameraSettings) -> Observation:
    return {"camera": Camera, "lane": Lane, "vector": Observation}[settings.observation](settings)
