"""Weights on their way from the trainer to the policy node: a policy file, with metadata."""

from dataclasses import replace

from dqn_driver.core.errors import UserError
from dqn_driver.core.settings import values_in
from dqn_driver.policy.actor import WeightsMetadata
from dqn_driver.policy.file import Policy
from dqn_driver.policy.model import Inference
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.task.decision import Stage


def encode_weights(policy: Policy, metadata: WeightsMetadata, run_id: str) -> bytes:
    return replace(policy, notes=policy.notes | metadata._asdict() | {"run_id": run_id}).encode()


def decode_weights(
    data: bytes, settings: PolicySettings, run_id: str
) -> tuple[Inference, WeightsMetadata]:
    policy = Policy.decode(data, "the weights message")
    notes = policy.notes
    if notes.get("run_id") != run_id:
        raise UserError("they are from another run")
    if vars(policy.settings) != values_in(PolicySettings, settings):
        raise UserError("they are for another network, camera or action table")
    try:
        version, epsilon = int(notes["weights_version"]), float(notes["epsilon"])
        metadata = WeightsMetadata(version, epsilon, Stage(notes["stage"]))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise UserError("they carry no version, epsilon or stage") from error
    if not (0 <= version < 2**53 and 0 <= epsilon <= 1):
        raise UserError("their version or epsilon is out of range")
    return policy.network(), metadata
