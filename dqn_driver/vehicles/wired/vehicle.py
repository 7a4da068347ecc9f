"""The `ackermann`, `twist` and `twist_stamped` vehicles."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.core.settings import names
from dqn_driver.task.cars import CARS
from dqn_driver.task.gate import MARGIN_SECONDS, Gate
from dqn_driver.task.person import Person
from dqn_driver.task.rewards import TAKEOVERS, Reward, Takeovers
from dqn_driver.task.settings import MapSettings, TaskSettings
from dqn_driver.task.training_gate import TrainingGate
from dqn_driver.vehicles.commands import AckermannCommand, TwistStampedCommand
from dqn_driver.vehicles.vehicle import RosGraph, Vehicle
from dqn_driver.vehicles.wired.settings import (
    BY_HAND,
    GAMEPAD_TOPIC,
    RESET_TYPES,
    TELEPORT,
    WiredSettings,
)

if TYPE_CHECKING:
    from dqn_driver.vehicles.episodes import Bridge, Episodes

OF_A_MAP = names(
    MapSettings,
    TaskSettings,
    "validation_interval validation_episodes stop_cleared odom_axes",
) - {"reward", "episode_seconds"}


class TwistVehicle(Vehicle):
    settings: WiredSettings
    owns = (*Vehicle.owns, WiredSettings)
    without_map: ClassVar[dict[str, Any]] = {"reward": TAKEOVERS}

    @property
    def is_refereed(self) -> bool:
        return self.settings.trains and not self.settings.offline

    @property
    def has_person(self) -> bool:
        return self.is_refereed and self.settings.teacher == "human"

    @property
    def _has_map(self) -> bool:
        return self.settings.reward != TAKEOVERS

    def gate(self) -> Gate:
        if not self.is_refereed:
            return super().gate()
        settings = self.settings
        person = Person(settings.target_speed, settings.watchdog - MARGIN_SECONDS)
        return TrainingGate(
            settings, self.clock, self.needs_speed, person if self.has_person else None
        )

    def reward(self) -> Reward:
        return super().reward() if self._has_map else Takeovers(self.settings)

    def episodes(self, bridge: "Bridge") -> "Episodes":
        from dqn_driver.vehicles.wired.mapped import MappedEpisodes  # they load Shapely
        from dqn_driver.vehicles.wired.takeovers import TakeoverEpisodes

        if self._has_map:
            return MappedEpisodes(self.settings, bridge)
        return TakeoverEpisodes(self.settings, bridge, self.command(self.settings))

    def defaults(self) -> dict[str, Any]:
        settings, defaults = self.settings, super().defaults()
        if not self.is_refereed:
            return defaults
        return defaults | {
            "target_speed": min(CARS[settings.car]["target_speed"], max(0.05, settings.max_speed)),
            "teacher": "" if self._has_map else "human",
            "teacher_topic": GAMEPAD_TOPIC,
            "require_odometry": self._has_map,
            "guide_delay": 0.1,
        }

    def idle(self) -> set[str]:
        idle = super().idle()
        if not self.is_refereed:
            return idle | names(WiredSettings)
        idle |= {"min_familiarity"} | ({"teacher_episodes"} if self.has_person else set())
        idle |= {"reset_entity"} if self.settings.reset == BY_HAND else set()
        return idle | ({"unaided_seconds"} if self._has_map else OF_A_MAP | {"teacher_weight"})

    def check(self) -> None:
        super().check()
        settings = self.settings
        if not self.is_refereed:
            return
        refuse_if(settings.actors > 1, "one launch has one ROS vehicle; start an `actor` for each")
        if self.has_person and settings.teacher_topic.strip("/") == settings.command_topic.strip(
            "/"
        ):
            raise UserError(
                "teacher_topic must not be the command_topic: a person drives through this launch"
            )
        if not self._has_map and (settings.reset != BY_HAND or not self.has_person):
            asked = f"reset:={settings.reset}" if self.has_person else "training with no person"
            raise UserError(f"{asked} needs odometry, and its roads as map:=FILE")

    def probe(
        self, given: Mapping[str, Any], look: Callable[[], AbstractContextManager[RosGraph]]
    ) -> dict[str, Any]:
        if self.is_refereed and self.settings.reset != BY_HAND:
            with look() as graph:
                self._check_reset(graph)
        return {}

    def own_map(self) -> dict[str, Any]:
        refuse_if(self._has_map, "this reward needs the vehicle's roads; add map:=FILE")
        return {}

    def _check_reset(self, graph: RosGraph) -> None:
        settings = self.settings
        name, deadline = settings.reset, time.monotonic() + settings.connect_seconds
        if not name.startswith("/"):
            name = "/" + f"{settings.namespace.strip('/')}/{name}".lstrip("/")
        while name not in (services := graph.service_types(0.2)):
            if time.monotonic() > deadline:
                usable = [n for n, kind in services.items() if kind in RESET_TYPES]
                raise UserError(
                    f"there is no reset service {name}; start it, or name "
                    f"{' or '.join([*sorted(usable)[:10], BY_HAND])} as reset:="
                )
        if (kind := services[name]) not in RESET_TYPES:
            raise UserError(f"{name} is {kind}, and a reset must be {' or '.join(RESET_TYPES)}")
        if (kind == TELEPORT) != bool(settings.reset_entity):
            raise UserError(
                f"{name} is {kind}, which "
                + ("needs the car's name as" if kind == TELEPORT else "takes no")
                + " reset_entity:="
            )


class TwistStampedVehicle(TwistVehicle):
    command = TwistStampedCommand


class AckermannVehicle(TwistVehicle):
    command = AckermannCommand
