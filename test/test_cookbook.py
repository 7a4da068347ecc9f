import json
from pathlib import Path

import numpy as np
import pytest
from samples import TINY, episode, random_policy

from dqn_driver.core.settings import values_in
from dqn_driver.policy.cookbook import COOKBOOK
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.task.referee import Ending
from dqn_driver.training.config import Config
from dqn_driver.training.config_files import read_config
from dqn_driver.training.trainer import Trainer

PRESET = read_config(Path(__file__).parents[1] / "config/reference_agent.yaml")[0]
KERNELS = [(3, 3, 3, 16), (3, 3, 16, 32), (3, 3, 32, 32), (6944, 128), (128, 5)]


def keras_forward(arrays, image):
    x = image[76:135, :255].astype(float)
    for kernel, bias in zip(arrays[0:6:2], arrays[1:6:2], strict=True):
        height, width, padded = *x.shape[:2], np.pad(x, [(1, 1), (1, 1), (0, 0)])
        x = sum(
            padded[r : r + height, c : c + width] @ kernel[r, c] for r in range(3) for c in range(3)
        )
        x = np.maximum(x + bias, 0)[: height // 2 * 2, : width // 2 * 2]
        x = np.max([x[r::2, c::2] for r in range(2) for c in range(2)], axis=0)
    return (x.ravel() @ arrays[6] + arrays[7]) @ arrays[8] + arrays[9]


def test_an_imported_checkpoint_gives_the_same_q_values(processes, tmp_path):
    rng = np.random.default_rng(0)
    arrays = [
        rng.normal(0, 0.05, shape).round(4) for kernel in KERNELS for shape in (kernel, kernel[-1:])
    ]
    model = {"action_model": [array.tolist() for array in arrays]}
    (tmp_path / "old.json").write_text(json.dumps({"model": model, "batch_count": 3}))
    processes.driver("import", "old.json").succeeds()
    policy, image = (
        Policy.load(tmp_path / "old.safetensors"),
        rng.integers(0, 256, (144, 256, 3), np.uint8),
    )
    pilot = Pilot(policy.settings, policy.network())
    pilot.act(image, speed=9.1)
    assert pilot.decision.controls[1:] == (0, 1)
    np.testing.assert_allclose(pilot.decision.q, keras_forward(arrays, image), rtol=1e-3, atol=1e-2)
    assert "already exists" in processes.driver("import", "old.json").fails()


@pytest.mark.parametrize("text", ["", "[]", '{"model": {"action_model": [[1]]}}'])
def test_a_foreign_checkpoint_is_refused(processes, tmp_path, text):
    (tmp_path / "old.json").write_text(text)
    assert "cookbook" in processes.driver("import", "old.json").fails()


def test_the_reference_preset_learns_between_episodes():
    assert values_in(PolicySettings, Config(**PRESET)) == vars(COOKBOOK) | {"model": "cookbook"}
    training = Trainer(Config(**(PRESET | TINY | {"prefill_steps": 10})))
    steps = episode(training.config, 30, Ending.COLLISION)
    training.remember(steps[:-1])
    assert (training.updates_owed, training.epsilon) == (False, 1)
    training.remember(steps[-1:])
    while training.updates_owed:
        training.update()
    assert (training.updates, training.epsilon) == (20, 0.997)


def test_fine_tuning_starts_from_the_policy_and_can_freeze_its_convolutions(processes, tmp_path):
    start = random_policy(Config(**TINY))
    start.save(tmp_path / "start")
    options = [
        "policy:=start",
        "freeze_convolutions:=true",
        "max_steps:=200",
        "validation_interval:=0",
    ]
    processes.driver("train", "run_dir:=run", *options).succeeds()
    tuned = Policy.load(tmp_path / "run/policy.safetensors").weights
    for name, before in start.weights.items():
        assert np.array_equal(tuned[name], before) == name.startswith("convolutions"), name
        assert np.abs(tuned[name] - before).max() < 0.05
