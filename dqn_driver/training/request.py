"""What the user asked for: arguments, over parameter files, over a policy's own record."""

import os
import secrets
from collections.abc import Container, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import psutil

from dqn_driver.agents.replay import record_dtype
from dqn_driver.core.errors import UserError, refuse_if, require, say
from dqn_driver.core.parts import is_users
from dqn_driver.core.settings import names, parse_values
from dqn_driver.policy.file import Policy, policy_path
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.task.actions import FINE_STEERING
from dqn_driver.task.cars import CarSettings
from dqn_driver.task.gate import SafetySettings, is_stricter
from dqn_driver.task.rewards import TAKEOVERS
from dqn_driver.task.settings import MapSettings, ObstacleSettings, TaskSettings
from dqn_driver.training.checkpoint import checkpoint_header
from dqn_driver.training.commands import USAGES
from dqn_driver.training.config import FIELDS, INTERNAL, Config, algorithm_of, vehicle_of
from dqn_driver.training.config_files import read_config
from dqn_driver.training.run_directory import RunDirectory
from dqn_driver.vehicles.choices import VEHICLES, vehicle_type
from dqn_driver.vehicles.sim.vehicle import SimulatorSettings

UNLIMITED_STEPS = 10**12
POLICY_SETTINGS = [field.name for field in fields(PolicySettings)]
# What a car or a map brings. Naming another one sets aside the stored values of these.
OF_THE_ROADS = names("reward_decay reward_distance off_road_distance start_span world")
OF_THE_MAP = names(MapSettings) | OF_THE_ROADS
OF_THE_CAR = names(
    CarSettings, "stall_speed guide_seconds guide_radius sim_track"
) | OF_THE_MAP - names("map map_format map_units map_offset map_axes world")
THE_CROP = names("crop_top crop_rows crop_left crop_columns frame_width frame_height model")
TASK = names(
    CarSettings,
    MapSettings,
    TaskSettings,
    ObstacleSettings,
    SimulatorSettings,
    "vehicle world gym_env",
)
FIXED_BY_CHECKPOINT = names(
    "vehicle car algorithm replay_capacity freeze_convolutions snapshots optimiser run_id lane",
    *POLICY_SETTINGS,
)


class Request:
    def __init__(self, mode: str, arguments: Mapping[str, Any], under: str = "") -> None:
        """`under` is a namespace that a larger launch puts the nodes in."""
        self.mode, self._learns = mode, Config.resolved({"mode": mode}).learns
        self.given: dict[str, Any] = {}  # each of these must act
        self.inherited: dict[str, Any] = {}
        self.bags_read = ""
        for name, value in arguments.items():
            refuse_if(
                name in INTERNAL, f"{name} is worked out from the other settings; leave it out"
            )
            self.given |= parse_values(Config, {name: value}) if name in FIELDS else {name: value}
        self.given = {name: _located(name, value) for name, value in self.given.items()}
        if path := self.given.pop("config", ""):
            self._add_file(Path(path).expanduser(), under)

    def __getitem__(self, name: str) -> Any:
        return self.values().get(name, getattr(Config, name))

    def values(self) -> dict[str, Any]:
        return self.inherited | self.given

    def suggest(self, values: Mapping[str, Any]) -> None:
        """Puts these under everything else."""
        self.inherited = {**values, **self.inherited}

    def config(self) -> Config:
        values = self.values()
        return Config(values, mode=self.mode, **{name: values[name] for name in self.given})

    def draft(self) -> Config:
        """While suggestions are still to come, on which it depends whether an argument acts."""
        return Config(self.values(), mode=self.mode)

    def add_policy(self) -> None:
        """Takes the policy's own settings, and whatever of its task the user has not named."""
        if not self["policy"]:
            return
        policy, values = Policy.load(Path(self["policy"]).expanduser()), self.values()
        own = asdict(policy.settings)
        if self._learns and values.get("reward") == TAKEOVERS and policy.can_be_refined:
            own["steering_values"] = values.get("steering_values", FINE_STEERING)
        refuse_if(
            values.get("turns") and not own["turns"],
            "this policy never learnt turns; train one with turns:=true, or use policy:=streets",
        )
        for name in POLICY_SETTINGS:
            if name not in INTERNAL and values.get(name, own[name]) != own[name]:
                raise UserError(f"{name} is {own[name]} in the policy file, and cannot be changed")
        if is_users(own["model"]) and "model" not in values and self._learns:
            raise UserError(
                f"this policy's model is your own code; to train it, add model:={own['model']}"
            )
        self.inherited |= own
        task = parse_values(Config, {n: v for n, v in policy.task.items() if n in TASK})
        if self.mode not in ("drive", "evaluate"):
            task = {name: value for name, value in task.items() if name in names(CarSettings)}
        # Code is never imported, and no real car driven, on the word of a file.
        task.pop("reward", None)
        for name in ("vehicle", "gym_env"):
            if values.keys() & {"vehicle", "gym_env"} and (
                name == "vehicle" or is_users(task.get(name, ""))
            ):
                task.pop(name, None)
            elif is_users(task.get(name, "")):
                raise UserError(
                    f"this policy trained with {name}:={task[name]}; give that, or another"
                )
        if "vehicle" in task and not VEHICLES[task["vehicle"]].is_own:
            del task["vehicle"]
        self.suggest(self._still_holding(task, OF_THE_MAP))

    def locate_run(self) -> None:
        """Settles the run directory and, on a resume, adds the settings that the run had."""
        resume, name = self["resume"], self["run_dir"]
        directory = (
            RunDirectory.latest() if resume and not name else RunDirectory.named_or_new(name)
        )
        directory.check(resume)
        self.given["run_dir"] = str(directory.path)
        if not resume:
            return
        saved, values = read_config(directory.config)[0], self.values()
        for name in FIXED_BY_CHECKPOINT & saved.keys():
            if values.get(name, saved[name]) != saved[name]:
                raise UserError(f"{name} cannot change on a resume; this run has {saved[name]}")
        if self["bag"] and saved.get("bag"):  # it goes on from those that it has read
            self.bags_read = saved["bag"]
        self.suggest(self._still_holding(saved, OF_THE_ROADS))
        if directory.checkpoint.exists():
            self.given.pop("policy", None)
            first = checkpoint_header(directory.checkpoint)["next_episode"]
            self.inherited |= {"first_episode": first, "policy": ""}

    def begin_run(self) -> None:
        """A new run is a new identity, even if its settings are an old run's config.yaml."""
        self.locate_run()
        if not self.values().keys() & {"map", "bag"}:
            self.suggest(vehicle_type(self["vehicle"]).without_map)
        self.add_policy()
        self.suggest({"run_id": secrets.token_hex(8)})

    def _add_file(self, path: Path, under: str) -> None:
        filed, is_stored, left_out = read_config(path, self.given, under)
        if left_out:
            say(f"Left out of {path}, as meant for other nodes: {', '.join(left_out[:20])}")
        filed = {n: _located(n, v) for n, v in filed.items() if n not in USAGES[self.mode].ignores}
        vehicle = (filed | self.given).get("vehicle", Config.vehicle)
        if is_stored or filed.get("vehicle", vehicle) != vehicle:
            filed = safe_for(vehicle, filed, self.given)
        if is_stored:
            self.suggest(self._still_holding(filed, set()))
        elif self._learns:
            self.given = filed | self.given
        else:  # one file may well serve both training and driving
            self.suggest(filed)

    def _still_holding(self, stored: dict[str, Any], of_the_map: set[str]) -> dict[str, Any]:
        values, outdated = self.values(), set[str]()
        for name, followers in {
            "car": OF_THE_CAR,
            "map": of_the_map,
            "max_speed": {"stall_speed"},
        }.items():
            if values.get(name, stored.get(name)) != stored.get(name):
                outdated |= followers
        return {name: value for name, value in stored.items() if name not in outdated}


def _located(name: str, value: Any) -> Any:
    """Absolute, so that a run can be resumed, and its policy evaluated, from another folder."""
    if not (value and name in ("policy", "video", "map", "world", "teacher", "reward")):
        return value
    path = policy_path(value) if name == "policy" else Path(value).expanduser()
    is_word = name in ("map", "teacher", "reward") and not os.path.isfile(path)  # noqa: PTH113
    return value if is_word else str(path.absolute())


def safe_for(vehicle: str, values: Mapping[str, Any], given: Container[str] = ()) -> dict[str, Any]:
    """Settings that were made for something else may tighten a real vehicle's limits, no more."""
    if not vehicle_type(vehicle).is_real:
        return dict(values)
    limits = {n: v for n, v in values.items() if n in names(SafetySettings) and n not in given}
    unsafe = [name for name, value in limits.items() if not is_stricter(name, value)]
    if looser := [name for name in unsafe if limits[name] != getattr(SafetySettings, name)]:
        say(f"A real vehicle takes no {', '.join(looser)} from this file; give them as arguments")
    return {name: value for name, value in values.items() if name not in unsafe}


def task_of(config: Config) -> dict[str, Any]:
    """What a policy file records."""
    return {name: getattr(config, name) for name in sorted(TASK)}


def training_config(request: Request) -> Config:
    """Refuses a run that cannot work, before anything starts."""
    config = request.config()
    if config.learns:
        require("training", algorithm_of(config).recipe.needs, "matplotlib", "tensorboard")
    if (
        config.learns
        and not request.values().keys() & THE_CROP
        and (crop := vehicle_of(config).find_crop())
    ):
        request.suggest(crop)
        config = request.config()
    needed = config.replay_capacity * record_dtype(config).itemsize
    if needed > (free := psutil.virtual_memory().available):
        raise UserError(
            f"replay_capacity {config.replay_capacity} needs {needed / 1e9:.1f} GB of memory, "
            f"and {free / 1e9:.1f} GB is free"
        )
    if config.teacher and config.teacher != "human":
        from dqn_driver.policy.teachers import teacher_of  # a car need not load Shapely

        teacher_of(config)
    return config
