"""Opening a policy to drive with, from safetensors or ONNX. Neither needs torch."""

from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dqn_driver.config.policy import PolicySettings
from dqn_driver.errors import UserError
from dqn_driver.files import read_bytes
from dqn_driver.policy.actor import Network
from dqn_driver.policy.architecture import Architecture
from dqn_driver.policy.file import MAX_POLICY_BYTES, POLICY, Policy, settings_in

SHIPPED_POLICY = Path(str(resources.files("dqn_driver.policy") / "neighborhood.safetensors"))


class Runnable(NamedTuple):
    settings: PolicySettings
    network: Network


def load_runnable(path: Path) -> Runnable:
    data = read_bytes(path, "policy", MAX_POLICY_BYTES)
    if path.suffix.lower() == ".onnx":
        runnable = from_onnx(data, str(path))
    else:
        policy = Policy.decode(data, str(path))
        runnable = Runnable(policy.settings, policy.network())
    _try_out(runnable, str(path))
    return runnable


def from_onnx(data: bytes, source: str) -> Runnable:
    try:
        import onnxruntime
    except ImportError as error:
        raise UserError(f"{source} needs ONNX Runtime: pip install onnxruntime") from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise POLICY.damaged(source, str(error).strip().splitlines()[0]) from error
    header = POLICY.header(session.get_modelmeta().custom_metadata_map, source)

    def network(frames: np.ndarray, state: np.ndarray) -> np.ndarray:
        return session.run(["q"], {"frames": frames, "state": state})[0]

    return Runnable(settings_in(header, source), network)


def _try_out(runnable: Runnable, source: str) -> None:
    """A policy that cannot decide on one grey stack must never get the wheel."""
    settings, architecture = runnable.settings, Architecture(runnable.settings)
    frames = np.full((settings.stack_depth, *settings.frame_shape), 100, settings.frame_dtype)
    try:
        with np.errstate(all="ignore"):
            q = runnable.network(frames, np.zeros(architecture.state_size, np.float32))
    except Exception as error:
        raise POLICY.damaged(source, "it does not take the input that it describes") from error
    if q.shape != (architecture.output_size,) or not np.isfinite(q).all():
        raise UserError(f"{source} does not give the finite outputs that it describes")
