"""What the running simulator says of its own settings."""

import json
from typing import Any

from dqn_driver.config.fields import parse_values
from dqn_driver.config.run import AirSimSettings
from dqn_driver.config.task import MapSettings
from dqn_driver.errors import UserError
from dqn_driver.vehicles.airsim.rpc import RpcClient, RpcError

STAND_IN_MAP = "DqnDriverStandInMap"


def simulator_settings(settings: AirSimSettings) -> dict[str, Any]:
    """The simulator's settings.json; empty if it cannot be had."""
    client = RpcClient(settings)
    try:
        return dict(json.loads(client.call("getSettingsString")))
    except (RpcError, ValueError, TypeError):
        return {}
    finally:
        client.close()


def stand_in_map(settings: AirSimSettings) -> dict[str, Any]:
    """The map settings, for a user who gave none. Only the stand-in knows its own roads."""
    if known := simulator_settings(settings).get(STAND_IN_MAP):
        return parse_values(MapSettings, known)
    raise UserError(
        "the reward needs this world's roads: add map:=FILE, or make one by driving a lap "
        "during `dqn-driver roads --record FILE`"
    )
