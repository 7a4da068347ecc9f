"""`dqn-driver doctor`: checks a live set-up, and says how to mend it."""

import argparse

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.config.loading import read_arguments
from dqn_driver.errors import UserError
from dqn_driver.nodes.doctor import Doctor
from dqn_driver.nodes.tool_node import tool_node


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignments(parser)
    parser.add_argument(
        "--move", action="store_true", help="also check that the car answers the throttle"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    given = {"vehicle": "airsim", "connect_seconds": 5.0} | read_arguments(
        assignments_of(arguments)
    )
    failures = 0
    with tool_node() as node:
        for name, check in Doctor(node, given).checks(arguments.move):
            try:
                print(f"ok    {name}: {check()}", flush=True)
            except UserError as error:
                print(f"FAIL  {name}: {error}", flush=True)
                failures += 1
    return int(failures > 0)
