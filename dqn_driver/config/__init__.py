"""One typed configuration for the launch files, the command line and the nodes."""

import math
from dataclasses import dataclass

from dqn_driver.config.learning import (
    ExplorationSettings,
    FamilySettings,
    LearnerSettings,
    ShapingSettings,
    ValidationSettings,
)
from dqn_driver.config.policy import PolicySettings
from dqn_driver.config.run import (
    AirSimSettings,
    BagSettings,
    FleetSettings,
    RunSettings,
    SafetySettings,
    WiringSettings,
)
from dqn_driver.config.task import ChassisSettings, MapSettings, SimulatorSettings, TaskSettings


@dataclass(frozen=True)
class Config(
    ValidationSettings,
    ShapingSettings,
    ExplorationSettings,
    FamilySettings,
    LearnerSettings,
    PolicySettings,
    SimulatorSettings,
    ChassisSettings,
    TaskSettings,
    MapSettings,
    BagSettings,
    AirSimSettings,
    SafetySettings,
    WiringSettings,
    FleetSettings,
    RunSettings,
):
    """Every parameter, in one flat namespace."""

    @property
    def lockstep(self) -> bool:
        """Whether the vehicle waits for each command, instead of running on its own clock."""
        return (
            self.mode == "replay"
            or self.vehicle == "gymnasium"
            or (self.vehicle == "sim" and not self.real_time)
        )

    @property
    def offline(self) -> bool:
        return self.mode == "train" and bool(self.bag) and not self.go_live

    @property
    def episode_steps(self) -> int:
        return math.ceil(self.episode_seconds / self.period - 1e-6)

    @property
    def has_referee(self) -> bool:
        return self.vehicle == "airsim" and self.mode == "train"

    @property
    def has_pedals(self) -> bool:
        """Whether holding the speed is our job, instead of the vehicle's."""
        return self.vehicle in ("sim", "airsim") and self.mode != "replay"

    @property
    def needs_speed(self) -> bool:
        return self.has_pedals or self.speed_input or self.observation == "lane"

    @property
    def watches_odometry(self) -> bool:
        return (self.needs_speed or self.require_odometry) and not self.lockstep
