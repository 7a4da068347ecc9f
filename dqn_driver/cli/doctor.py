"""`dqn-driver doctor`: checks a live set-up, and says how to mend it."""

import argparse
from pathlib import Path

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.ros.tool_node import tool_node
from dqn_driver.ros.tools.doctor import Doctor
from dqn_driver.training.request import Request


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignments(parser)
    parser.add_argument(
        "--move",
        action="store_true",
        help="also move the car a little, to check its throttle and steering",
    )
    parser.add_argument(
        "--picture",
        type=Path,
        default="dqn_driver_view.png",
        metavar="FILE",
        help="where to save what the network will see (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    request = Request("doctor", assignments_of(arguments))
    request.suggest({"vehicle": "airsim", "connect_seconds": 5.0})
    if "teacher_topic" in request.given or "joy_axes" in request.given:
        request.suggest({"teacher": "human"})
    refuse_if(arguments.picture.suffix.lower() != ".png", "--picture must be a .png file")
    request.add_policy()
    failures = 0
    with tool_node() as node:
        for name, check in Doctor(node, request).checks(arguments.move, arguments.picture):
            try:
                print(f"ok    {name}: {check()}", flush=True)
            except UserError as error:
                print(f"FAIL  {name}: {error}", flush=True)
                failures += 1
    return int(failures > 0)
