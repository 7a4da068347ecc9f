"""Running an ONNX graph: an exported policy, or a user's own model with the latest weights."""

from functools import lru_cache
from typing import Any

from dqn_driver.core.errors import UserError, require
from dqn_driver.core.formats import Arrays
from dqn_driver.policy.model import Inference, Model, Shapes

GRAPH = "graph"


@lru_cache(2)  # every version of a run's weights comes with the same graph
def open_graph(data: bytes) -> Any:
    require("it", "onnxruntime")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        cause = str(error).strip().splitlines()[0]
        raise UserError(f"its graph is truncated or damaged ({cause})") from error


class OnnxModel(Model):
    """The graph is kept among the weights, and takes the others as inputs."""

    owns = ("standardise hidden_units hidden_activation dueling command_history speed_input turns",)
    is_network = True

    def weight_shapes(self) -> Shapes:
        return {}

    def fits(self, weights: Arrays) -> bool:
        return GRAPH in weights

    def inference(self, weights: Arrays) -> Inference:
        session = open_graph(weights[GRAPH].tobytes())
        held = {
            port.name: weights[port.name] for port in session.get_inputs() if port.name in weights
        }
        return lambda frames, state: session.run(["q"], held | {"frames": frames, "state": state})[
            0
        ]
