"""Training, scoring and driving from Python, in this process and with no ROS."""

import json
import time
from collections import deque
from pathlib import Path
from typing import Any

from dqn_driver.core.errors import refuse_if, say
from dqn_driver.policy.file import Policy, policy_path
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.evaluation import SKILL
from dqn_driver.task.rewards import TAKEOVERS
from dqn_driver.training.config import vehicle_of
from dqn_driver.training.request import Request, training_config
from dqn_driver.training.run_directory import RunDirectory


def train(**settings: Any) -> dict[str, Any]:
    """Takes the parameters of `dqn-driver train`, and returns what summary.json holds."""
    from dqn_driver.training.local import train_locally  # `load_policy` needs none of this

    started, request = time.monotonic(), Request("python", settings)
    request.begin_run()
    config = training_config(request)
    refuse_if(vehicle_of(config).clock.coasts, "real time needs ROS; use `dqn-driver train`")
    deque(train_locally(config, started), 0)
    return json.loads(RunDirectory(config.run_dir).summary.read_text())


def evaluate(
    policy: str | Path,
    episodes: int = SKILL.episodes,
    video: str | Path | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """What `dqn-driver evaluate --json` prints. With no settings, on the policy's own task."""
    from dqn_driver.training.evaluation import drive_policy, evaluation_config

    refuse_if("bag" in settings, "bags are read through ROS; use `dqn-driver evaluate`")
    config = evaluation_config(policy, settings)
    stored = Policy.load(Path(config.policy))
    if (reward := stored.task.get("reward")) == TAKEOVERS or stored.notes.get("imitated"):
        say(
            "This policy learnt from a person, and is being scored in a simulator. To score it "
            "on a recording of its own place, add bag:=PATH"
        )
    elif reward and not config.reward:
        say(f"Scoring by the centre line; to score as it trained, add reward:={reward}")
    return drive_policy(config, episodes, Path(video) if video else None)[0]


def load_policy(path: str | Path) -> Pilot:
    """From safetensors or ONNX, with no torch. It has `reset()` and `act(image)`."""
    policy = Policy.load(policy_path(path))
    return Pilot(policy.settings, policy.network())
