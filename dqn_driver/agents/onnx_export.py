"""A policy as ONNX, with its settings inside."""

import copy
import logging
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.agents.networks import Network, arrays_of, load_arrays
from dqn_driver.core.errors import refuse_if, require
from dqn_driver.core.formats import Arrays, sealed
from dqn_driver.core.parts import is_users, users_code
from dqn_driver.policy.file import POLICY, Policy
from dqn_driver.policy.onnx_model import GRAPH, OnnxModel

OPSET = 18
TRIALS = 32
TOLERANCE = 1e-3


class _OneObservation(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, state: Tensor) -> Tensor:
        network = self.network
        features = network.trunk(network.encode(frames[None], state[None]))
        features, memory = network.recur(features, state[None, network.model.inputs :])
        return torch.cat([network.outputs(features).flatten(), memory[0]])


@torch.no_grad()
def trace(network: Network) -> bytes:
    """A graph that takes the weights as inputs, and has been checked against torch."""
    settings, rng = network.settings, np.random.default_rng(0)
    module = _OneObservation(copy.deepcopy(network).cpu()).eval()
    shape, weights = (settings.stack_depth, *settings.frame_shape), arrays_of(network)
    trials = [
        (
            rng.integers(0, ceiling, shape).astype(settings.frame_dtype),
            rng.uniform(-1, 1, network.model.state_size).astype("f"),
        )
        for ceiling in np.linspace(1, 256, TRIALS, dtype=int)
    ]

    class Stateless(nn.Module):
        def forward(self, frames: Tensor, state: Tensor, values: list[Tensor]) -> Tensor:
            named = {f"network.{name}": value for name, value in zip(weights, values, strict=True)}
            return torch.func.functional_call(module, named, (frames, state), tie_weights=False)

    # The exporter talks of its own deprecations, and of packages that it could do without.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), users_code(settings.model):
        warnings.simplefilter("ignore")
        inputs = (*map(torch.tensor, trials[-1]), list(map(torch.tensor, weights.values())))
        names: Any = {"input_names": ["frames", "state", *weights], "output_names": ["q"]}
        program = torch.onnx.export(
            Stateless().eval(), inputs, opset_version=OPSET, dynamo=True, verbose=False, **names
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    graph = program.model_proto.SerializeToString()
    traced = OnnxModel(settings).inference(weights | {GRAPH: np.frombuffer(graph, np.uint8)})
    expected = np.array([module(*map(torch.tensor, trial)).numpy() for trial in trials])
    difference = np.abs([traced(*trial) for trial in trials] - expected).max()
    share = float(difference / max(1.0, np.abs(expected).max()))
    refuse_if(not share <= TOLERANCE, f"in ONNX the model differs from torch by {share:.2g}")
    return graph


def graph_to_ship(network: Network) -> Arrays:
    """What goes with its weights, so that a user's own model drives without its code."""
    if not is_users(network.settings.model):
        return {}
    require("a model of your own", "onnxscript", "onnxruntime")
    return {GRAPH: np.frombuffer(trace(network), np.uint8)}


def to_onnx(policy: Policy) -> bytes:
    """One file, with the weights and the settings inside."""
    if GRAPH in policy.weights:
        graph = policy.weights[GRAPH].tobytes()
    else:
        load_arrays(network := Network(policy.settings), policy.weights)
        graph = trace(network)
    import onnx  # only exports need it

    model = onnx.load_from_string(graph)
    for port in [port for port in model.graph.input if port.name in policy.weights]:
        model.graph.input.remove(port)
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(policy.weights[port.name], port.name)
        )
    onnx.helper.set_model_props(model, POLICY.metadata(policy.header()))
    return sealed(model.SerializeToString())
