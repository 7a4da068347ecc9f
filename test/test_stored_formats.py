"""Files that a release wrote, which every later one must open. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from processes import summary

from dqn_driver.config import Config
from dqn_driver.config.loading import read_parameter_file
from dqn_driver.learning.checkpoint import load_checkpoint
from dqn_driver.learning.roster import Roster
from dqn_driver.policy.architecture import Architecture
from dqn_driver.policy.loading import load_runnable

V1 = Path(__file__).parent / "fixtures/v1"
OUTPUTS = json.loads((V1 / "outputs.json").read_text())


def output_of(path):
    settings, network = load_runnable(path)
    shape = (settings.stack_depth, *settings.frame_shape)
    ramp = np.arange(np.prod(shape)).reshape(shape)
    frames = (ramp / 4 - 0.2 if settings.vector_size else ramp * 7 % 256).astype(
        settings.frame_dtype
    )
    return network(frames, np.full(Architecture(settings).state_size, 0.5, "f"))


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_policy_gives_what_it_gave(name):
    np.testing.assert_allclose(output_of(V1 / name), OUTPUTS[name], atol=1e-4)


def test_recorded_steps_are_those_that_the_checkpoint_holds():
    config = Config(**read_parameter_file(V1 / "run/config.yaml"))
    _, steps = Roster(config).admit((V1 / "steps.safetensors").read_bytes())
    _, stored = load_checkpoint(V1 / "run/checkpoint/state.safetensors")
    assert len(steps) == 25
    for name in steps.dtype.names:
        np.testing.assert_equal(steps[name], stored[f"replay/{name}"][:25])


def test_a_run_resumes(processes, tmp_path):
    shutil.copytree(V1 / "run", tmp_path / "run")
    processes.driver("train", "run_dir:=run", "resume:=true", "max_steps:=75").succeeds()
    assert summary(tmp_path / "run")["steps"] == 75
    old, new = (load_checkpoint(r / "run/checkpoint/state.safetensors")[1] for r in (V1, tmp_path))
    np.testing.assert_equal(new["replay/frame"][:50], old["replay/frame"])
