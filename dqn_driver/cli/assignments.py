"""`name:=value` arguments, as `ros2 launch` takes them."""

import argparse
import sys

from dqn_driver.core.errors import UserError
from dqn_driver.training.reference import help_text


def add_assignments(parser: argparse.ArgumentParser, command: str = "") -> None:
    parser.add_argument("assignments", nargs="*", metavar="name:=value", help="a parameter")
    if command:
        parser.add_argument("--help-all", "--show-args", action="help", help="list every parameter")
        everything = bool({"--help-all", "--show-args"} & set(sys.argv))
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = help_text(command, everything).replace("%", "%%")


def assignments_of(arguments: argparse.Namespace) -> dict[str, str]:
    pairs = {}
    for word in arguments.assignments:
        name, _, value = word.partition(":=")
        if not name or not value:
            raise UserError(f"expected name:=value, not {word!r}")
        pairs[name] = value
    return pairs
