import numpy as np
import pytest
import torch

import dqn_driver
from dqn_driver.agents.algorithms import ALGORITHMS
from dqn_driver.policy.file import Policy

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEEP = [name for name, recipe in ALGORITHMS.items() if recipe.needs == "torch"]


@pytest.mark.parametrize("guide_weight", [0, 1])
@pytest.mark.parametrize("algorithm", DEEP)
def test_a_run_moves_between_the_gpu_and_the_cpu(tmp_path, algorithm, guide_weight):
    first = {"algorithm": algorithm, "guide_weight": guide_weight, "validation_interval": 0}
    updates = 0
    for leg, device in enumerate(["cuda", "cpu", "cuda"], 1):
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        settings = first if leg == 1 else {"resume": True}
        summary = dqn_driver.train(run_dir=tmp_path, device=device, max_steps=350 * leg, **settings)
        assert (torch.cuda.max_memory_allocated() > before) == (device == "cuda")
        assert updates < (updates := summary["updates"])
    weights = Policy.load(tmp_path / "policy.safetensors").weights
    assert all(np.isfinite(array).all() for array in weights.values())
