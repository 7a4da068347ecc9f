"""AirSim as a vehicle, behind its ROS bridge."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from dqn_driver.core.errors import UserError, refuse_if, say
from dqn_driver.core.run_settings import VEHICLE_TOPICS
from dqn_driver.core.settings import parse_values
from dqn_driver.task.settings import MapSettings
from dqn_driver.vehicles.airsim.discovery import discover_airsim
from dqn_driver.vehicles.airsim.forks import FORKS
from dqn_driver.vehicles.airsim.rpc import RpcClient, RpcError
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.airsim.timing import fit_to_camera
from dqn_driver.vehicles.commands import CarControlsCommand
from dqn_driver.vehicles.vehicle import RosGraph, Vehicle

if TYPE_CHECKING:
    from dqn_driver.vehicles.episodes import Bridge, Episodes

STAND_IN_MAP = "DqnDriverStandInMap"


class AirSim(Vehicle):
    owns, command, is_real = (*Vehicle.owns, AirSimSettings), CarControlsCommand, False

    @property
    def is_refereed(self) -> bool:
        return bool(self.settings.trains)

    def episodes(self, bridge: "Bridge") -> "Episodes":
        from dqn_driver.vehicles.airsim.episodes import AirSimEpisodes  # it loads Shapely

        return AirSimEpisodes(self.settings, bridge)

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"car": "airsim"}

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
        settings, found = self.settings, dict[str, Any]()
        with look() as graph:
            if not given.keys() >= {*VEHICLE_TOPICS, "odom_axes"}:
                found |= discover_airsim(graph, given, settings.connect_seconds)
            if camera := {**given, **found}["image_topic"]:
                if settings.mode != "doctor" and (haste := self._complaint_of_clock()):
                    say(f"Warning: {haste}")
                found |= fit_to_camera(settings, graph.frame_times(camera), given)
        return found

    @contextmanager
    def driven_by_hand(self) -> Iterator[None]:
        """Two forks' bridges take API control for good, and AirSim then ignores the keyboard."""
        with closing(RpcClient(self.settings)) as client:
            try:
                client.pose()
                if had_control := client.has_control():
                    client.set_control(False)
                    say("The keyboard has the car, until the recording ends.")
            except RpcError as error:
                had_control = False
                say(f"{error}. The keyboard works only if API control is already off.")
            try:
                yield
            finally:
                if had_control:
                    with suppress(RpcError):  # the simulator has been closed
                        client.set_control(True)
                        client.brake()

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
            controlled = client.has_control()
        except RpcError as error:
            raise UserError(
                f"{error}; check rpc_host, rpc_port and ApiServerPort in settings.json"
            ) from error
        refuse_if(haste := self._complaint_of_clock(), haste)
        if not controlled:
            raise UserError(
                "API control is off; restart the bridge (Cosys-AirSim's with "
                "enable_api_control:=True)"
            )
        return f"answers, with structs as {'arrays' if client.array_structs else 'maps'}"

    def _complaint_of_clock(self) -> str:
        """A slow clock is welcome: it is the usual cure for a slow camera."""
        speed = self._its_settings().get("ClockSpeed")
        if not (isinstance(speed, int | float) and speed > 1):
            return ""
        return (
            f"ClockSpeed is {speed:g}, which starves the camera and can overflow the bridge's "
            "stamps; set it to 1 or less in settings.json"
        )

    def _its_settings(self) -> dict[str, Any]:
        """The simulator's settings.json; empty if it cannot be had."""
        try:
            with closing(RpcClient(self.settings)) as client:
                return dict(json.loads(client.call("getSettingsString")))
        except (RpcError, ValueError, TypeError):
            return {}
