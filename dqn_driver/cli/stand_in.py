"""`dqn-driver stand-in`: AirSim's bridge and RPC server, played by the built-in simulator."""

import argparse
import math
import re
import time

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import UserError, refuse_if, say
from dqn_driver.core.settings import names
from dqn_driver.ros.launching.process import StopSignal
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.ros.tools.stand_in import StandInBridge
from dqn_driver.training.request import Request
from dqn_driver.vehicles.airsim.forks import FORKS
from dqn_driver.vehicles.airsim.settings import AirSimSettings
from dqn_driver.vehicles.airsim.stand_in_rpc import serve
from dqn_driver.vehicles.airsim.stand_in_world import GAME_FRAME_SECONDS, StandInWorld

OF_THE_BRIDGE = names("rate delay empty_frames name enu no_rpc no_api_control")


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
    add("--clock-speed", type=float, default=1.0, help="as ClockSpeed (default: %(default)s)")
    add("--no-bridge", action="store_true", help="serve only RPC, for Cosys-AirSim's own bridge")
    parser.set_defaults(run=run, usual=parser.get_default)


def run(arguments: argparse.Namespace) -> None:
    if not (0 < arguments.rate <= 100 and 0 <= arguments.delay[0] <= arguments.delay[1] <= 10):
        raise UserError("--rate must be above 0 and at most 100, and --delay 0 <= MIN <= MAX <= 10")
    refuse_if(not 0.05 <= arguments.clock_speed <= 5, "--clock-speed must be from 0.05 to 5")
    for name in sorted(OF_THE_BRIDGE) if arguments.no_bridge else ():
        is_given = getattr(arguments, name) != arguments.usual(name)
        refuse_if(is_given, f"--{name.replace('_', '-')} would do nothing with --no-bridge")
    refuse_if(arguments.no_bridge and arguments.fork != "cosys", "--no-bridge needs --fork cosys")
    request = Request("stand-in", assignments_of(arguments))
    # It is the built-in simulator, under AirSim's names.
    request.suggest(
        {name: request.given.pop(name) for name in names(AirSimSettings) & request.given.keys()}
    )
    request.suggest(
        {"car": "airsim", "airsim_vehicle": "PhysXCar", "airsim_camera": "front_center"}
    )
    request.suggest({"blocked": 0.0})  # a referee in AirSim could not tell a stop from a stall
    config, stop, fork = request.config(), StopSignal(), FORKS[arguments.fork]
    if not re.fullmatch(r"[A-Za-z_]\w*", arguments.name, re.ASCII):
        raise UserError(f"--name {arguments.name!r} is not a valid ROS name")
    world = StandInWorld(config, fork, arguments.clock_speed)
    if not arguments.no_rpc:
        serve(config, world, fork)
    ready = f"Standing in for {arguments.fork}, on the map {config.map}. Ctrl-C ends it."
    if arguments.no_bridge:
        say(ready)
        while not stop.received:
            time.sleep(GAME_FRAME_SECONDS)
            with world.lock:
                world.tick()
        return
    with tool_node(arguments.name, this_host_only=True) as node:
        StandInBridge(node, config, world, arguments)
        say(ready)
        node.spin_until(lambda: stop.received, math.inf)
