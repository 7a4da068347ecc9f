"""Steps of experience, as they travel to the trainer and rest in bags and replay memory.

A step is one frame, with the action chosen on it and the outcome that led to it. Two consecutive
steps of an episode make a transition, so each frame is sent and stored once.
"""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from dqn_driver.core.errors import UserError
from dqn_driver.core.formats import Arrays, Format
from dqn_driver.core.settings import values_in
from dqn_driver.policy.models import model_of
from dqn_driver.policy.settings import VIEW_SIDE, CameraSettings, PolicySettings
from dqn_driver.task.actions import ActionSettings, ActionTable
from dqn_driver.task.decision import Decision, Stage
from dqn_driver.task.referee import Ending, Outcome


def blank_views(frames: np.ndarray) -> np.ndarray:
    size = VIEW_SIDE**2 * sum(frames.shape[-1:]) * (frames.dtype == np.uint8)
    return np.zeros((len(frames), size), np.uint8)


def _from_v1(_: dict[str, Any], columns: Arrays) -> None:
    """Its positions were float32, which is half a metre coarse in UTM. It had no views."""
    columns["view"] = blank_views(columns["frame"])
    columns.update({axis: columns[axis].astype("<f8") for axis in "xy"})


def blank_guidance(count: int) -> Arrays:
    """Up to version 2 there were no obstacles, lanes or turns."""
    return {name: np.zeros(count, kind) for name, kind in _GUIDANCE_FIELDS}


def _from_v2(_: dict[str, Any], columns: Arrays) -> None:
    columns.update(blank_guidance(len(columns["step"])))


STEPS = Format("batch of steps", 3, [_from_v1, _from_v2])
MESSAGE = "a transitions message"
MAX_MESSAGE_BYTES = 128 * 2**20
SOURCE_NAME = re.compile(r"\w{1,32}", re.ASCII)
_GUIDANCE_FIELDS = [
    ("turn", "i1"),
    ("junction", "u1"),
    *((name, "<f4") for name in ("line_gap", "room", "aim_left", "aim_right")),
]
_OUTCOME_FIELDS = [
    ("episode", "<i8"),
    ("step", "<i4"),
    ("reward", "<f4"),
    ("ending", "u1"),
    ("distance", "<f4"),
    ("speed", "<f4"),
    ("x", "<f8"),
    ("y", "<f8"),
    ("yaw", "<f4"),
    *_GUIDANCE_FIELDS,
]


def step_dtype(settings: PolicySettings) -> np.dtype[Any]:
    return np.dtype(
        [
            *_OUTCOME_FIELDS,
            ("action", "<i2"),
            ("explored", "?"),
            ("weights_version", "<i8"),
            ("steering", "<f4"),
            ("stage", "u1"),
            ("command", "<f4", (ActionTable(settings).command_size,)),
            ("state", "<f4", (model_of(settings).state_size,)),
            ("frame", settings.frame_dtype, settings.frame_shape),
            ("view", "u1", (settings.view_size,)),
        ]
    )


def layout_of(settings: PolicySettings) -> dict[str, Any]:
    """The preprocessing and the action table, which are all that the steps are good for."""
    return json.loads(
        json.dumps(values_in(CameraSettings, settings) | values_in(ActionSettings, settings))
    )


def step_record(
    outcome: Outcome, decision: Decision, frame: np.ndarray, view: np.ndarray
) -> tuple[object, ...]:
    chosen = (decision.action, decision.explored, decision.weights_version, decision.steering)
    return (
        *vars(outcome).values(),
        *chosen,
        decision.stage,
        decision.command,
        decision.state,
        frame,
        view,
    )


def outcome_of(step: np.void) -> Outcome:
    return Outcome(*(step[name].item() for name, _ in _OUTCOME_FIELDS))


class Origin(NamedTuple):
    """Who sent a batch, and with what."""

    source: str
    first: int  # the serial number of the batch's first step
    run_id: str
    layout: dict[str, Any]


def encode_steps(steps: np.ndarray, origin: Origin) -> bytes:
    return STEPS.encode(origin._asdict(), {name: steps[name] for name in steps.dtype.names or ()})


def open_steps(data: bytes) -> tuple[Origin, Arrays]:
    if len(data) > MAX_MESSAGE_BYTES:
        raise UserError(f"{MESSAGE} is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB")
    header, columns = STEPS.decode(data, MESSAGE)
    values: Any = [header.get(name) for name in Origin._fields]
    origin = Origin(*values)
    typed = list(map(type, values)) == [str, int, str, dict]
    if not (typed and 0 <= origin.first < 2**53 and SOURCE_NAME.fullmatch(origin.source)):
        raise STEPS.damaged(MESSAGE, "its header is incomplete")
    return origin, columns


def steps_in(columns: Arrays, dtype: np.dtype[Any], actions: int) -> np.ndarray:
    count = np.size(columns.get("step", ()))
    for name in dtype.names or ():
        column, kind = columns.get(name), dtype[name]
        if column is None or (column.shape, column.dtype) != ((count, *kind.shape), kind.base):
            raise STEPS.damaged(MESSAGE, f"its {name} does not fit this run")
    steps = np.empty(count, dtype)
    for name in dtype.names or ():
        steps[name] = columns[name]
    floats = np.concatenate([c.ravel() for c in columns.values() if c.dtype.kind == "f"])
    if not np.isfinite(floats).all():
        raise UserError(f"{MESSAGE} holds a reward, a pose or an observation that is not finite")
    ceilings = {"action": actions, "ending": len(Ending), "stage": len(Stage), "episode": 10**12}
    for name, ceiling in ceilings.items():
        if not all(0 <= value < ceiling for value in columns[name].tolist()):
            raise STEPS.damaged(MESSAGE, f"its {name} is out of range")
    return steps
