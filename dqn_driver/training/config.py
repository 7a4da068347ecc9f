"""One flat configuration, made of the settings that each part owns."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from dqn_driver.agents.algorithms import ALGORITHMS, IDLE_IN_IMITATION, Algorithm
from dqn_driver.agents.settings import (
    DeepSettings,
    FamilySettings,
    LearnerSettings,
    ScheduleSettings,
    TargetSettings,
)
from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.parameter_files import parameter_file_text
from dqn_driver.core.parts import Part
from dqn_driver.core.run_settings import FleetSettings, RunSettings
from dqn_driver.core.settings import OWN_CLASS, Settings, names, parse_values, setting, values_in
from dqn_driver.policy.models import model_of
from dqn_driver.policy.observations import observation_of
from dqn_driver.policy.settings import (
    CameraSettings,
    ExplorationSettings,
    ModelSettings,
    NetworkSettings,
    ObservationSettings,
)
from dqn_driver.training.commands import USAGES, ValidationSettings
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.choices import VEHICLES, vehicle_type
from dqn_driver.vehicles.gazebo.vehicle import GazeboSettings
from dqn_driver.vehicles.gymnasium.vehicle import GymnasiumSettings
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings
from dqn_driver.vehicles.vehicle import SIMULATOR_DEFAULTS, Playback, Recorded, Vehicle
from dqn_driver.vehicles.wired.settings import WiredSettings

CONFIG_VERSION = 2
MAX_PASSES = 6


class PartSettings(Settings):
    """Parts"""

    vehicle: str = setting("sim", "What is driven.", choices=(*VEHICLES, OWN_CLASS))
    algorithm: str = setting("dqn", "The learner.", choices=(*ALGORITHMS, OWN_CLASS))
    config_version: int = setting(CONFIG_VERSION, "", 1, CONFIG_VERSION)


class Config(
    ValidationSettings,
    LearnerSettings,
    GymnasiumSettings,
    WiredSettings,
    AirSimSettings,
    GazeboSettings,
    SimulatorSettings,
    PartSettings,
):
    """Once built it is valid, and has the defaults of its vehicle, learner and other parts."""

    def __init__(self, inherited: Mapping[str, Any] = {}, /, **given: Any) -> None:
        """`given` must all act. `inherited`, which lies under it, is from files, and need not."""
        values = {**inherited, **given}
        if values.get("gym_env"):
            values.setdefault("vehicle", "gymnasium")
        state, known = vars(self), {n: v for n, v in values.items() if n in FIELDS}
        state.update(chosen := parse_values(Config, known))
        for _ in range(MAX_PASSES):  # each part's defaults may depend on any other's
            before = dict(state)
            for part in self._parts():
                for group in (
                    g for g in part.owns if isinstance(g, type) and g not in Config.__mro__
                ):
                    own = {name: values[name] for name in names(group) if name in values}
                    state.update(vars(group(**own)))  # a user's part has settings of its own
                state.update(part.defaults() | chosen)
            if state == before:
                break
        if unknown := given.keys() - FIELDS.keys() - state.keys():
            parse_values(Config, dict.fromkeys(unknown))
        state.update(parse_values(Config, values_in(Config, self)))
        for part in (parts := list(self._parts())):
            part.check()
        self._check()
        owned = SHARED | names(*(group for part in parts for group in part.owns))
        owned -= vehicle_of(self).idle()
        for name in given.keys() & FIELDS.keys() - INTERNAL:
            self._check_that_it_acts(name, owned)

    @classmethod
    def resolved(cls, values: Mapping[str, Any]) -> "Config":
        """From the values of a configuration that has been built before. It loads no part."""
        known = parse_values(Config, {n: v for n, v in values.items() if n in FIELDS})
        return object.__new__(cls).but(**{**values, **known})

    @property
    def learns(self) -> bool:
        return self.trains and self.mode != "actor"

    @property
    def episode_steps(self) -> int:
        return math.ceil(self.episode_seconds / self.period - 1e-6)

    def public_values(self) -> dict[str, Any]:
        """What a user could have given, in the order of the reference."""
        values = {name: getattr(self, name) for name in FIELDS if name not in INTERNAL}
        return values | {name: value for name, value in vars(self).items() if name not in FIELDS}

    def text(self) -> str:
        """As a run's config.yaml, which never holds a simulator's freedom to move."""
        values = self.public_values().items()
        kept = dict(item for item in values if item not in SIMULATOR_DEFAULTS.items())
        return parameter_file_text({"config_version": CONFIG_VERSION} | kept)

    def _parts(self) -> Iterator[Part]:
        """Each is chosen only after the defaults of those before it are in."""
        yield (vehicle := vehicle_of(self))
        if self.learns or self.mode == "evaluate":
            yield vehicle.reward()
        if self.learns:
            yield algorithm_of(self)
        yield observation_of(self)
        yield model_of(self)

    def _check(self) -> None:
        if self.uncertainty_limit and not self.has_ensemble:
            raise UserError("uncertainty_limit needs an ensemble, and this policy has none")
        if self.sprint_speed and self.sprint_speed <= self.target_speed:
            raise UserError(
                f"sprint_speed ({self.sprint_speed:g}) must be above target_speed, or 0"
            )
        if self.record and (self.actors > 1 or self.vector_size):
            raise UserError("record:=true records one car, and its camera")
        if not self.trains:
            return
        if self.policy.lower().endswith(".onnx"):
            raise UserError(
                "an ONNX file can only drive; train from the .safetensors that it came from"
            )
        if self.stop_cleared > self.validation_episodes:
            raise UserError(
                f"stop_cleared cannot exceed the {self.validation_episodes} validation_episodes"
            )
        if self.offline and (self.record or self.teacher or self.actors > 1):
            raise UserError(
                "training from bags alone drives nothing: no recording, teacher or actors"
            )
        if self.imitate and not self.offline:
            raise UserError(
                "imitate is for training from bags alone; then go on from its policy:=FILE"
            )
        if self.teacher == "human" and (self.actors > 1 or not vehicle_of(self).clock.coasts):
            raise UserError("a human teaches one car, in real time")
        refuse_if(len(self.joy_axes) != 2, "joy_axes must be two axes, as in [0, 1]")
        refuse_if(
            self.watch_only, "watch_only sends no commands, so there is nothing to learn from"
        )

    def _check_that_it_acts(self, name: str, owned: set[str]) -> None:
        command = USAGES[self.mode]
        refuse_if(name in command.ignores, f"{name} would do nothing in {command.title}")
        is_idle = self.imitate and name in IDLE_IN_IMITATION
        refuse_if(is_idle, f"{name} would do nothing, since the bags' driver is imitated")
        needs = FIELDS[name].metadata["needs"]
        refuse_if(needs and not getattr(self, needs), f"{name} would do nothing without {needs}")
        if name not in owned and not (self.mode == "actor" and name in names(ExplorationSettings)):
            owner = next(owner for owner, group in OWNERS.items() if name in group)
            raise UserError(f"{name} would do nothing with {owner}:={getattr(self, owner)}")


FIELDS = {field.name: field for field in fields(Config)}
INTERNAL = {name for name, field in FIELDS.items() if not field.metadata["description"]}
# These act whatever the parts are.
SHARED = names(
    *(PartSettings, RunSettings, FleetSettings, ObservationSettings, ScheduleSettings),
    "namespace use_sim_time colour_order connect_seconds model action_mask exploration",
    "validation_interval validation_episodes stop_on_skill stop_cleared stop_return stop_window",
) - {"real_time"}
# Which choice decides whether a setting acts.
OWNERS = {
    "observation": names(CameraSettings),
    "model": names(
        NetworkSettings, "cells tilings trees tree_depth command_history speed_input turns"
    ),
    "algorithm": names(
        DeepSettings, TargetSettings, FamilySettings, ExplorationSettings, ModelSettings
    ),
    "vehicle": set(FIELDS),
}


def vehicle_of(config: Config) -> Vehicle:
    kind = {"replay": Playback, "compare": Recorded}.get(config.mode)
    return (kind or vehicle_type(config.vehicle))(config)


def algorithm_of(config: Config) -> Algorithm:
    return Algorithm(config, config.algorithm, vehicle_of(config))
