"""Files that a release wrote, which every later one must open. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from processes import summary

from dqn_driver.core.errors import UserError
from dqn_driver.policy.file import Policy
from dqn_driver.policy.models import model_of
from dqn_driver.training.actors import ActorRegistry
from dqn_driver.training.checkpoint import load_checkpoint, save_checkpoint
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.trainer import Trainer

V1 = Path(__file__).parent / "fixtures/v1"
OUTPUTS = json.loads((V1 / "outputs.json").read_text())


def output_of(path):
    policy = Policy.load(path)
    settings, network = policy.settings, policy.network()
    shape = (settings.stack_depth, *settings.frame_shape)
    ramp = np.arange(np.prod(shape)).reshape(shape)
    frames = (ramp / 4 - 0.2 if settings.vector_size else ramp * 7 % 256).astype(
        settings.frame_dtype
    )
    return network(frames, np.full(model_of(settings).state_size, 0.5, "f"))


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_policy_gives_what_it_gave(name):
    np.testing.assert_allclose(output_of(V1 / name), OUTPUTS[name], atol=1e-4)


def test_recorded_steps_are_those_that_the_checkpoint_holds():
    config = Config(read_config(V1 / "run/config.yaml")[0])
    _, steps = ActorRegistry(config).admit((V1 / "steps.safetensors").read_bytes())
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


def test_a_recurrent_learner_goes_on_as_the_release_that_saved_it_did():
    """`next_weights` is what that release made of this checkpoint, in one more step."""
    trainer = Trainer(Config(read_config(V1 / "ppo_run/config.yaml")[0]))
    trainer.set_state(*load_checkpoint(V1 / "ppo_run/checkpoint/state.safetensors"))
    network, stored = (
        trainer.learner.online.policy,
        Policy.load(V1 / "ppo_run/next_weights.safetensors"),
    )
    frames, states = (torch.tensor(trainer.replay[name][:8]) for name in ("frame", "state"))
    features, _ = network.recur(
        network.trunk(network.encode(frames[:, None], states)), states[:, 2:]
    )
    trainer.learner.descend(
        network.outputs(features).square().sum() + trainer.learner.online.critic(features).sum()
    )
    for name, array in trainer.learner.weights().items():
        if "lstm.bias" not in name:  # where there was one bias, there are now two
            np.testing.assert_allclose(array, stored.weights[name], atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", ["ppo_run", "table_run"])
def test_other_learners_runs_resume_and_report(processes, tmp_path, name):
    shutil.copytree(V1 / name, tmp_path / "run")
    processes.driver("report", "run").succeeds()
    processes.driver("train", "run_dir:=run", "resume:=true", "max_steps:=125").succeeds()
    assert summary(tmp_path / "run")["steps"] == 125


def test_a_recorded_drive_replays(processes):
    assert "0 of 12 actions differ" in processes.driver("replay", f"bag:={V1 / 'bag'}").succeeds()


def damaged(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)
    return path


def test_one_changed_bit_is_noticed(processes, tmp_path):
    Policy.load(V1 / "run/policy.safetensors").save(policy := tmp_path / "policy.safetensors")
    processes.driver("export", policy, export := tmp_path / "policy.onnx").succeeds()
    save_checkpoint(checkpoint := tmp_path / "state", {}, {"a": np.ones(9)})
    weight = Policy.load(policy).weights["head.bias"].tobytes()
    for load, path, at in [
        (Policy.load, policy, -4),
        (Policy.load, export, export.read_bytes().index(weight)),
        (load_checkpoint, checkpoint, -8),
    ]:
        load(path)
        with pytest.raises(UserError, match="checksum is wrong"):
            load(damaged(path, at))


def test_a_version_1_policy_that_ends_in_zeros_is_refused():
    with pytest.raises(UserError, match="all zero"):
        Policy.decode((V1 / "run/policy.safetensors").read_bytes()[:-256] + bytes(256), "it")
