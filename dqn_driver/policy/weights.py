"""Weights on their way from the trainer to the policy node: a policy file, with a brief."""

from dataclasses import replace

from dqn_driver.config.fields import extract
from dqn_driver.config.policy import PolicySettings
from dqn_driver.errors import UserError
from dqn_driver.policy.actor import Brief, Network
from dqn_driver.policy.file import Policy


def encode_weights(policy: Policy, brief: Brief) -> bytes:
    return replace(policy, notes=policy.notes | brief._asdict()).encode()


def decode_weights(data: bytes, settings: PolicySettings) -> tuple[Network, Brief]:
    policy = Policy.decode(data, "the weights message")
    if policy.settings != extract(PolicySettings, settings):
        raise UserError("they are for another network, camera or action table")
    try:
        brief = Brief(abs(int(policy.notes["weights_version"])), float(policy.notes["epsilon"]))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise UserError("they carry no version or epsilon") from error
    return policy.network(), brief
