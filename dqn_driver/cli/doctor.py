"""`dqn-driver doctor`: checks a live set-up, and says how to mend it."""

import argparse

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import UserError
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.ros.tools.doctor import Doctor
from dqn_driver.training.request import Request


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignments(parser)
    parser.add_argument(
        "--move", action="store_true", help="also check that the car answers the throttle"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    request = Request("doctor", assignments_of(arguments))
    request.suggest({"vehicle": "airsim", "connect_seconds": 5.0})
    request.add_policy()
    failures = 0
    with tool_node() as node:
        for name, check in Doctor(node, request).checks(arguments.move):
            try:
                print(f"ok    {name}: {check()}", flush=True)
            except UserError as error:
                print(f"FAIL  {name}: {error}", flush=True)
                failures += 1
    return int(failures > 0)
