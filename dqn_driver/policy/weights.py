"""Weights on their way from the trainer to the policy node: a policy file, with a brief."""

from dataclasses import replace

from dqn_driver.config import Config
from dqn_driver.config.fields import extract
from dqn_driver.config.policy import PolicySettings
from dqn_driver.errors import UserError
from dqn_driver.policy.actor import Brief, Network, Stage
from dqn_driver.policy.file import Policy


def encode_weights(policy: Policy, brief: Brief, run_id: str) -> bytes:
    return replace(policy, notes=policy.notes | brief._asdict() | {"run_id": run_id}).encode()


def decode_weights(data: bytes, config: Config) -> tuple[Network, Brief]:
    policy = Policy.decode(data, "the weights message")
    notes = policy.notes
    if notes.get("run_id") != config.run_id:
        raise UserError("they are from another run")
    if policy.settings != extract(PolicySettings, config):
        raise UserError("they are for another network, camera or action table")
    try:
        version, epsilon = int(notes["weights_version"]), float(notes["epsilon"])
        brief = Brief(version, epsilon, Stage(notes["stage"]))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise UserError("they carry no version, epsilon or stage") from error
    if not (0 <= version < 2**53 and 0 <= epsilon <= 1):
        raise UserError("their version or epsilon is out of range")
    return policy.network(), brief
