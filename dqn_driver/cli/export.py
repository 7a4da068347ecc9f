"""`dqn-driver export`: a policy as ONNX."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from dqn_driver.errors import UserError
from dqn_driver.files import refuse_existing, write_atomically
from dqn_driver.policy.file import Policy


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a policy file")
    parser.add_argument("output", type=Path, metavar="OUT.onnx")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    policy = Policy.load(arguments.policy)
    if arguments.output.suffix.lower() != ".onnx":
        raise UserError(f"{arguments.output} must end in .onnx")
    if policy.settings.approximator != "network":
        raise UserError(
            f"only networks export to ONNX; this policy's model is {policy.settings.approximator}"
        )
    refuse_existing(arguments.output)
    if missing := [name for name in ("torch", "onnxscript", "onnxruntime") if not find_spec(name)]:
        raise UserError(f"exporting needs more packages: pip install {' '.join(missing)}")
    from dqn_driver.learning.onnx_export import to_onnx

    data, difference = to_onnx(policy)
    write_atomically(arguments.output, data)
    print(f"Wrote {arguments.output}; it agrees with torch to {difference:.1g}")
