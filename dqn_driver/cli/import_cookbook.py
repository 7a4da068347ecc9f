"""`dqn-driver import`: the AirSim cookbook's JSON checkpoint, as a policy file."""

import argparse
from pathlib import Path

from dqn_driver.core.files import refuse_existing
from dqn_driver.policy.cookbook import read_cookbook_checkpoint


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="the cookbook's JSON file")
    parser.add_argument("policy", type=Path, nargs="?", help="default: beside it, as .safetensors")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    policy = read_cookbook_checkpoint(arguments.checkpoint)
    target = arguments.policy or arguments.checkpoint.with_suffix(".safetensors")
    refuse_existing(target)
    policy.save(target)
    print(f"Wrote {target}")
