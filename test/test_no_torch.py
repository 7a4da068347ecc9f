"""Whole commands that need neither ROS nor torch, which `make test-oldest` has not got."""

import json
import subprocess
import sys
from pathlib import Path

from processes import DRIVER

import dqn_driver
from dqn_driver.policy.file import SHIPPED_POLICY

FOR_TRAINING = ("torch", "matplotlib", "tensorboard", "sklearn", "scipy")


def as_on_a_vehicle(*words):
    code = f"import sys; sys.modules.update(dict.fromkeys({FOR_TRAINING}))\n"
    code += "from dqn_driver.cli.__main__ import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)


def test_a_policy_drives_without_the_training_libraries(tmp_path):
    video = tmp_path / "drive.webp"
    run = as_on_a_vehicle("evaluate", SHIPPED_POLICY, "--json", "--episodes", "1", "--video", video)
    assert json.loads(run.stdout)["mean_reward"] > 0.6, run.stderr
    assert video.stat().st_size
    refused = as_on_a_vehicle("report", tmp_path)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "matplotlib" in refused.stderr


def test_a_forest_trains_resumes_and_reports(tmp_path):
    settings = {"run_dir": tmp_path, "validation_episodes": 2}
    dqn_driver.train(algorithm="fqi", max_steps=600, **settings)
    assert dqn_driver.train(resume=True, max_steps=700, **settings)["steps"] == 700
    assert "<img" in (tmp_path / "report.html").read_text()
    subprocess.run([*DRIVER, "roads", "circuit", "--plot", tmp_path / "map.png"], check=True)


def test_a_run_of_no_tests_fails():
    here = Path(__file__)
    command = [sys.executable, "-m", "pytest", here, "-k", "nothing_is_named_so"]
    assert subprocess.run(command, capture_output=True).returncode == 1
