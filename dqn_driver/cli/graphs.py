"""The commands that start a graph, with the same arguments as its launch file."""

import argparse
import importlib.util

from dqn_driver.cli.assignments import add_assignments, assignments_of
from dqn_driver.core.errors import UserError
from dqn_driver.ros.launching.plans import plan
from dqn_driver.ros.launching.supervisor import supervise


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignments(parser, parser.prog.split()[-1])
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if importlib.util.find_spec("rclpy") is None:
        raise UserError(
            "ROS 2 is missing; source its setup file, or install this package's [ros] extra"
        )
    return supervise(plan(arguments.command, assignments_of(arguments)))
