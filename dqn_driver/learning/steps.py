"""Steps of experience, as they travel to the trainer and rest in bags and replay memory.

A step is one frame, with the action chosen on it and the outcome that led to it. Two consecutive
steps of an episode make a transition, so each frame is sent and stored once.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from dqn_driver.config.fields import extract
from dqn_driver.config.policy import ActionSettings, CameraSettings, PolicySettings
from dqn_driver.payload import Format
from dqn_driver.policy.actor import Decision
from dqn_driver.policy.architecture import Architecture
from dqn_driver.task.referee import Outcome

STEPS = Format("batch of steps", 1)
_OUTCOME_FIELDS = [
    ("episode", "<i8"),
    ("step", "<i4"),
    ("reward", "<f4"),
    ("ending", "u1"),
    ("distance", "<f4"),
    ("speed", "<f4"),
    ("x", "<f4"),
    ("y", "<f4"),
    ("yaw", "<f4"),
]


def step_dtype(settings: PolicySettings) -> np.dtype[Any]:
    return np.dtype(
        [
            *_OUTCOME_FIELDS,
            ("action", "<i2"),
            ("explored", "?"),
            ("weights_version", "<i8"),
            ("steering", "<f4"),
            ("state", "<f4", (Architecture(settings).state_size,)),
            ("frame", settings.frame_dtype, settings.frame_shape),
        ]
    )


def layout_of(settings: PolicySettings) -> dict[str, Any]:
    """The preprocessing and the action table, which are all that the steps are good for."""
    layout = asdict(extract(CameraSettings, settings)) | asdict(extract(ActionSettings, settings))
    return {name: list(v) if isinstance(v, tuple) else v for name, v in layout.items()}


def step_record(outcome: Outcome, decision: Decision, frame: np.ndarray) -> tuple[object, ...]:
    chosen = (decision.action, decision.explored, decision.weights_version, decision.steering)
    return (*vars(outcome).values(), *chosen, decision.state, frame)


def outcome_of(step: np.void) -> Outcome:
    return Outcome(*(step[name].item() for name, _ in _OUTCOME_FIELDS))


def encode_steps(steps: np.ndarray, header: dict[str, Any]) -> bytes:
    return STEPS.encode(header, {name: steps[name] for name in steps.dtype.names or ()})


def decode_steps(data: bytes, dtype: np.dtype[Any]) -> tuple[dict[str, Any], np.ndarray]:
    header, columns = STEPS.decode(data, "a transitions message")
    steps = np.zeros(np.size(columns.get("step", ())), dtype)
    for name in dtype.names or ():
        if name not in columns or columns[name].shape != steps[name].shape:
            raise STEPS.damaged("a transitions message", f"its {name} does not fit this run")
        steps[name] = columns[name]
    return header, steps
