"""A policy as ONNX, with its settings inside."""

import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.errors import UserError
from dqn_driver.learners.network import QNetwork, load_arrays
from dqn_driver.policy.architecture import Architecture
from dqn_driver.policy.file import POLICY, Policy
from dqn_driver.policy.loading import from_onnx

OPSET = 18
TRIALS = 32
TOLERANCE = 1e-3


class _OneObservation(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.network = QNetwork(Architecture(policy.settings))
        load_arrays(self.network, policy.weights)

    def forward(self, frames: Tensor, state: Tensor) -> Tensor:
        network = self.network
        thought = network.think(network.see(frames[None], state[None]))
        if not network.settings.memory_units:
            return network.answer(thought).flatten()
        thought, memory = network.recall(thought, state[None, network.architecture.inputs :])
        return torch.cat([network.answer(thought).flatten(), memory[0]])


@torch.no_grad()
def to_onnx(policy: Policy) -> tuple[bytes, float]:
    """The file, and its largest difference from torch as a share of the outputs' size."""
    settings, module, rng = (
        policy.settings,
        _OneObservation(policy).eval(),
        np.random.default_rng(0),
    )
    shape, state_size = (
        (settings.stack_depth, *settings.frame_shape),
        Architecture(settings).state_size,
    )
    trials = [
        (
            rng.integers(0, ceiling, shape).astype(settings.frame_dtype),
            rng.uniform(-1, 1, state_size).astype("f"),
        )
        for ceiling in np.linspace(1, 256, TRIALS, dtype=int)
    ]
    # The exporter talks of its own deprecations, and of packages that it could do without.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module,
            tuple(map(torch.tensor, trials[-1])),
            input_names=["frames", "state"],
            output_names=["q"],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props.update(POLICY.metadata(policy.header()))
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    data = program.model_proto.SerializeToString()
    exported = from_onnx(data, "the export").network
    expected = np.array([module(*map(torch.tensor, trial)).numpy() for trial in trials])
    difference = np.abs([exported(*trial) for trial in trials] - expected).max()
    share = float(difference / max(1.0, np.abs(expected).max()))
    if not share <= TOLERANCE:
        raise UserError(f"the export differs from torch by {share:.2g}, so it was not written")
    return data, share
