"""The Keras checkpoint of Microsoft's Autonomous Driving Cookbook."""

import json
from pathlib import Path

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.core.files import read_text
from dqn_driver.policy.cnn import Cnn, Cookbook
from dqn_driver.policy.file import Policy
from dqn_driver.policy.settings import PolicySettings

MAX_CHECKPOINT_BYTES = 128 * 2**20
COOKBOOK = PolicySettings(**Cookbook(PolicySettings()).defaults())
LAYERS = ("convolutions.0", "convolutions.1", "convolutions.2", "dense.0", "head")
# By number of axes: Keras keeps kernels as (row, column, in, out), and matrices as (in, out).
TRANSPOSES = {4: (3, 2, 0, 1), 2: (1, 0)}


def read_cookbook_checkpoint(path: Path) -> Policy:
    text = read_text(path, "checkpoint", MAX_CHECKPOINT_BYTES)
    try:
        document = json.loads(text)
        # The cookbook's trainer saves the model under "model"; its agents pass it on bare.
        with np.errstate(over="ignore"):  # infinities are refused below
            parts = document.get("model", document)["action_model"]
            arrays = [np.array(part, np.float32) for part in parts]
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise UserError(
            f"{path} is not a cookbook checkpoint with model.action_model ({error!r})"
        ) from error
    names = [f"{layer}.{part}" for layer in LAYERS for part in ("weight", "bias")]
    if len(arrays) != len(names):
        raise UserError(f"{path} has {len(arrays)} arrays; the cookbook's network has {len(names)}")
    weights = {n: a.transpose(TRANSPOSES.get(a.ndim)) for n, a in zip(names, arrays, strict=True)}
    for name, shape in Cnn(COOKBOOK).weight_shapes().items():
        if weights[name].shape != shape or not np.isfinite(weights[name]).all():
            raise UserError(
                f"{path}: array {names.index(name)} has the wrong shape, or is not finite"
            )
    return Policy(COOKBOOK, weights)
