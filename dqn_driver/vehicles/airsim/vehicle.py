"""AirSim as a vehicle, behind its ROS bridge."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from typing import Any

from dqn_driver.core.errors import UserError
from dqn_driver.core.run_settings import VEHICLE_TOPICS
from dqn_driver.core.settings import parse_values
from dqn_driver.task.settings import MapSettings
from dqn_driver.vehicles.airsim.discovery import discover_airsim
from dqn_driver.vehicles.airsim.forks import FORKS
from dqn_driver.vehicles.airsim.rpc import RpcClient, RpcError
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.commands import CarControlsCommand
from dqn_driver.vehicles.vehicle import RosGraph, Vehicle

STAND_IN_MAP = "DqnDriverStandInMap"


class AirSim(Vehicle):
    owns, command, is_real = (*Vehicle.owns, AirSimSettings), CarControlsCommand, False

    def __init__(self, settings: AirSimSettings) -> None:
        super().__init__(settings)
        self.is_refereed = settings.trains

    @property
    def roles(self) -> tuple[str, ...]:
        return ("referee", "safety") if self.is_refereed else ("safety",)

    def check(self) -> None:
        super().check()
        if self.settings.actors > 1:
            raise UserError(
                "AirSim resets all of its cars at once, so they cannot train side by side; "
                "run one AirSim for each `actor`, with one `trainer`"
            )

    def probe(
        self, given: Mapping[str, Any], look: Callable[[], AbstractContextManager[RosGraph]]
    ) -> dict[str, Any]:
        if given.keys() >= {*VEHICLE_TOPICS, "odom_axes"}:
            return {}
        with look() as graph:
            return discover_airsim(graph, given, self.settings.connect_seconds)

    def own_map(self) -> dict[str, Any]:
        """Only the stand-in knows its own roads."""
        if self.settings.mode != "trainer" and (known := self._its_settings().get(STAND_IN_MAP)):
            return parse_values(MapSettings, known)
        raise UserError(
            "the reward needs this world's roads: add map:=FILE, or make one by driving a lap "
            "during `dqn-driver roads --record FILE`"
        )

    def true_colour_order(self) -> str:
        fork = "cosys" if self.settings.image_topic.endswith("/image") else "airsim"
        return FORKS[fork].encoding[:3]

    def checkups(self) -> dict[str, Callable[[], str]]:
        return {"RPC": self._check_rpc}

    def _check_rpc(self) -> str:
        client = RpcClient(self.settings)
        try:
            client.pose()
            controlled = client.call("isApiControlEnabled", self.settings.airsim_vehicle)
        except RpcError as error:
            raise UserError(
                f"{error}; check rpc_host, rpc_port and ApiServerPort in settings.json"
            ) from error
        if self._its_settings().get("ClockSpeed", 1) != 1:
            raise UserError(
                "ClockSpeed is not 1, which starves the camera; change it in settings.json"
            )
        if not controlled:
            raise UserError(
                "API control is off; restart the bridge (Cosys-AirSim's with "
                "enable_api_control:=True)"
            )
        return f"answers, with structs as {'arrays' if client.array_structs else 'maps'}"

    def _its_settings(self) -> dict[str, Any]:
        """The simulator's settings.json; empty if it cannot be had."""
        try:
            with closing(RpcClient(self.settings)) as client:
                return dict(json.loads(client.call("getSettingsString")))
        except (RpcError, ValueError, TypeError):
            return {}
