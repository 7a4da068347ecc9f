"""`name:=value` arguments, as `ros2 launch` takes them."""

import argparse

from dqn_driver.errors import UserError


def add_assignments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignments", nargs="*", metavar="name:=value", help="a parameter")


def assignments_of(arguments: argparse.Namespace) -> dict[str, str]:
    pairs = {}
    for word in arguments.assignments:
        name, _, value = word.partition(":=")
        if not name or not value:
            raise UserError(f"expected name:=value, not {word!r}")
        pairs[name] = value
    return pairs
