"""`dqn-driver export`: a policy as ONNX."""

import argparse
from pathlib import Path

from dqn_driver.core.errors import UserError, refuse_if, require
from dqn_driver.core.files import refuse_existing, write_atomically
from dqn_driver.policy.file import Policy, policy_path
from dqn_driver.policy.models import model_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="a policy file")
    parser.add_argument("output", type=Path, metavar="OUT.onnx")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    policy = Policy.load(policy_path(arguments.policy))
    if arguments.output.suffix.lower() != ".onnx":
        raise UserError(f"{arguments.output} must end in .onnx")
    if not model_of(policy.settings).is_network:
        raise UserError(
            f"only networks export to ONNX; this policy's model is {policy.settings.model}"
        )
    refuse_if(arguments.policy.suffix.lower() == ".onnx", f"{arguments.policy} is ONNX already")
    refuse_existing(arguments.output)
    require("exporting", "torch", "onnxscript", "onnxruntime")
    from dqn_driver.agents.onnx_export import to_onnx

    write_atomically(arguments.output, to_onnx(policy))
    print(f"Wrote {arguments.output}; it agrees with torch")
