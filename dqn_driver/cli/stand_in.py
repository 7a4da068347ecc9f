"""`dqn-driver stand-in`: AirSim's bridge and RPC server, played by the built-in simulator."""

import argparse
import math
import re

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import UserError, say
from dqn_driver.core.settings import names
from dqn_driver.ros.launching.process import StopSignal
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.ros.tools.stand_in import StandInBridge
from dqn_driver.training.request import Request
from dqn_driver.vehicles.airsim.forks import FORKS
from dqn_driver.vehicles.airsim.settings import AirSimSettings


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignments(parser)
    add = parser.add_argument
    add("--fork", choices=FORKS, default="airsim", help="the dialect (default: %(default)s)")
    add("--rate", type=float, default=10, help="images a second (default: %(default)s)")
    add(
        "--delay",
        type=float,
        nargs=2,
        default=(0.05, 0.15),
        metavar=("MIN", "MAX"),
        help="seconds by which images are late (default: 0.05 0.15)",
    )
    add("--empty-frames", type=float, default=0.01, metavar="SHARE", help="default: %(default)s")
    add("--name", default="airsim_node", help="the bridge's node name (default: %(default)s)")
    add("--enu", action="store_true", help="as the bridge's coordinate_system_enu")
    add("--no-rpc", action="store_true", help="serve no RPC")
    add("--no-api-control", action="store_true", help="as Cosys-AirSim's bridge by default")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    if not (0 < arguments.rate <= 100 and 0 <= arguments.delay[0] <= arguments.delay[1] <= 10):
        raise UserError("--rate must be above 0 and at most 100, and --delay 0 <= MIN <= MAX <= 10")
    request = Request("stand-in", assignments_of(arguments))
    # It is the built-in simulator, under AirSim's names.
    request.suggest(
        {name: request.given.pop(name) for name in names(AirSimSettings) & request.given.keys()}
    )
    config, stop = request.config(), StopSignal()
    if not re.fullmatch(r"[A-Za-z_]\w*", arguments.name, re.ASCII):
        raise UserError(f"--name {arguments.name!r} is not a valid ROS name")
    with tool_node(arguments.name, this_host_only=True) as node:
        StandInBridge(node, config, arguments)
        say(f"Standing in for {arguments.fork}, on the map {config.map}. Ctrl-C ends it.")
        node.spin_until(lambda: stop.received, math.inf)
