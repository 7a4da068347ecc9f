"""The camera settings and the actions that suit copying a recording's driver."""

from collections import Counter
from collections.abc import Set
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from dqn_driver.core.files import replacing
from dqn_driver.core.settings import names
from dqn_driver.policy.preprocess import in_colour
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import bag_paths, open_recording
from dqn_driver.ros.bags.recording import Recording
from dqn_driver.ros.messages import speed_of
from dqn_driver.task.actions import FINE_STEERING
from dqn_driver.task.person import STANDING
from dqn_driver.training.config import Config
from dqn_driver.training.recordings.inputs import camera_for, speeds_for
from dqn_driver.training.request import THE_CROP
from dqn_driver.training.run_directory import RunDirectory

MAX_COMMANDS = 20_000
PICTURES, PICTURE_STEPS = 60, 5
OWN_CAMERA = THE_CROP - {"model"} | names(
    "camera_width camera_height conv_channels conv_kernels conv_strides conv_pooling"
)


def _pictures_of(bag: Recording, config: Config) -> list[np.ndarray]:
    """Some from the start of its driving, as RGB or grey, and all of one size."""
    frames = BagFrames(bag, config, lambda image, order: image)
    taken = islice(frames.driving(), 0, PICTURES * PICTURE_STEPS, PICTURE_STEPS)
    pictures = [
        in_colour(frame.image, frame.order, "grey" if frame.order == "grey" else "rgb")
        for frame in taken
    ]
    frames.tally.check()
    usual = Counter(picture.shape for picture in pictures).most_common(1)[0][0]
    return [picture for picture in pictures if picture.shape == usual]


def save_picture(config: Config) -> None:
    """One whole image, on which the report shows the crop."""
    path = RunDirectory(config.run_dir).camera
    if not path.exists():
        picture = _pictures_of(open_recording(bag_paths(config.bag)[0]), config)[-1]
        with replacing(path) as scratch:
            Image.fromarray(picture).save(scratch)


def settings_for(config: Config, bags: list[Recording], given: Set[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    pictures = _pictures_of(bags[0], config)
    if pictures[0].ndim == 2:
        found["colour"] = "grey"
    if not given & OWN_CAMERA and config.model != "cookbook":
        found |= camera_for(pictures)
    if not given & {"action_mask"}:
        found["steering_values"] = FINE_STEERING
    if not given & {"target_speed", "sprint_speed", "action_mask"}:
        speeds = np.concatenate([_speeds_in(BagFrames(bag, config)) for bag in bags])
        found |= speeds_for(speeds[speeds > STANDING])
    return found


def _speeds_in(frames: BagFrames) -> np.ndarray:
    commands = frames.command_topic()
    if topic := frames.speed_topic(commands):
        return np.array([speed_of(m) for *_, m in islice(frames.messages([topic]), MAX_COMMANDS)])
    return forward_commands(frames, commands)[1] if commands else np.zeros(0)


def forward_commands(frames: BagFrames, topic: str) -> np.ndarray:
    """Their steering, and their speeds."""
    kind = frames.command_kind(topic)
    commands = (kind.read(message) for *_, message in frames.messages([topic]))
    rows = ((c.controls.steering, c.speed) for c in commands if c.speed > 0)
    return np.array(list(islice(rows, MAX_COMMANDS))).reshape(-1, 2).T
