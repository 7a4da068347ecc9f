"""A Gymnasium environment as a vehicle. It has no motors, so it takes decisions directly."""

from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from dqn_driver.core.errors import UserError, say
from dqn_driver.core.settings import setting
from dqn_driver.policy.models import model_of
from dqn_driver.policy.settings import CameraSettings
from dqn_driver.task.clocks import Clock, LockStep
from dqn_driver.task.rewards import FROM_REWARD, Reward
from dqn_driver.vehicles.vehicle import SimulatedVehicle, VehicleSettings

if TYPE_CHECKING:
    from dqn_driver.vehicles.world import World

# For a vector. Its task may as well be to end soon as to last, so rewards are taken as they come.
DEFAULTS: dict[str, Any] = {
    "algorithm": "double_dqn", "gamma": 0.99, "n_steps": 5, "learning_rate": 1e-3,
    "weight_decay": 0.01, "target_update_interval": 100,
    "task_weight": 1.0, "guide_weight": 0.0, "crash_penalty": 0.0,
    "mirror": "false", "colour_jitter": 0.0, "command_history": 0,
    "prefill_steps": 500, "epsilon_steps": 4000, "epsilon_end": 0.03,
    "validation_episodes": 10, "validation_interval": 2000, "q_min": 0.0, "q_max": 100.0,
}  # fmt: skip
FOR_IMAGES = FROM_REWARD | {
    "algorithm": "dqn", "mirror": "auto", "colour_jitter": 0.2, "validation_interval": 1000,
}  # fmt: skip


class GymnasiumSettings(VehicleSettings):
    """Gymnasium"""

    gym_env: str = setting("", "The environment of `vehicle:=gymnasium`, as `[module:]ID`.")


class Gymnasium(SimulatedVehicle):
    owns, is_car = (GymnasiumSettings, "action_values action_repeat"), False

    @property
    def roles(self) -> tuple[str, ...]:
        return ("gym",)

    @property
    def clock(self) -> Clock:
        return LockStep(self.settings.period, self.settings.weights_interval)

    def reward(self) -> Reward:
        return Reward(self.settings)

    def world(self) -> "World":
        from dqn_driver.vehicles.gymnasium.world import GymWorld  # a car need not load Gymnasium

        return GymWorld(self.settings)

    def defaults(self) -> dict[str, Any]:
        found = _settings_of(self.settings.gym_env, model_of(self.settings).is_network)
        return DEFAULTS | ({} if found["vector_size"] else FOR_IMAGES) | found

    def find_crop(self) -> dict[str, Any]:
        from dqn_driver.vehicles.gymnasium.crop import ground_rows  # a car need not load OpenCV

        settings = self.settings
        if settings.vector_size:
            return {}
        with closing(self.world()) as world:
            rows = ground_rows(world)
        height, width = CameraSettings.frame_height, CameraSettings.frame_width
        if not rows or len(rows) < height or settings.camera_width < width:
            return {}
        say(
            f"A short random drive shows the ground in rows {rows[0]}-{rows[-1]}; cropping to those"
        )
        return {
            "crop_top": rows[0],
            "crop_rows": len(rows),
            "frame_height": height,
            "frame_width": width,
        }

    def check(self) -> None:
        settings = self.settings
        if settings.bag or settings.record or settings.teacher:
            raise UserError("bags and teachers are for cars, not for Gymnasium environments")
        self.world().close()  # refuses a policy or an action table that does not fit


@lru_cache(4)  # an environment may well be slow to start
def _settings_of(name: str, is_one_hot: bool) -> dict[str, Any]:
    from dqn_driver.vehicles.gymnasium.spaces import settings_for
    from dqn_driver.vehicles.gymnasium.world import make_env

    with closing(make_env(name)) as env:
        return settings_for(env, is_one_hot)
