"""Scoring a policy by how closely it steers as the driver of a recording did."""

from collections.abc import Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dqn_driver.core.errors import UserError, say
from dqn_driver.policy.actor import Actor
from dqn_driver.policy.file import Policy
from dqn_driver.policy.preprocess import crop_window, shrink
from dqn_driver.policy.stacker import FrameStacker
from dqn_driver.ros.bags.frames import BagFrames
from dqn_driver.ros.bags.reader import bag_paths, open_recording
from dqn_driver.task.actions import clamp
from dqn_driver.task.steering_errors import SteeringErrors
from dqn_driver.training.config import Config
from dqn_driver.training.request import UNLIMITED_STEPS, Request


def score_on_bags(policy: Path, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The policy is shown its own past commands, and never the driver's."""
    request = Request("compare", {**arguments, "policy": policy})
    request.add_policy()
    request.suggest({"max_steps": UNLIMITED_STEPS})
    config, errors, misfits = request.config(), SteeringErrors(), set[str]()
    actor, stacker = Actor(config, Policy.load(Path(config.policy)).network()), FrameStacker(config)
    for path in bag_paths(config.bag):
        frames = BagFrames(open_recording(path), config, partial(_fitted, config, misfits))
        for frame in islice(frames.driving(), config.max_steps - errors.frames):
            assert frame.command
            stack = stacker.push(frame.shrunk, frame.position)
            decision = actor.decide(stack, frame.speed or config.target_speed)
            speed_error = decision.target_speed - (frame.speed or decision.target_speed)
            errors.add(
                clamp(frame.command.controls.steering, -1, 1), decision.steering, speed_error
            )
        frames.tally.notes += [f"stretched to fit, since {why}" for why in sorted(misfits)[:1]]
        frames.tally.check()
        say(str(frames.tally))
        if errors.frames == config.max_steps:
            break
    say(f"Its {SteeringErrors.in_words(errors.summary())}")
    return {"frames": errors.frames, **errors.summary()}


def _fitted(config: Config, misfits: set[str], image: np.ndarray, order: str) -> np.ndarray:
    """Nothing is driven here, so an image that `drive` would refuse is stretched instead."""
    try:
        crop_window(config, *image.shape[:2])
    except UserError as error:
        misfits.add(str(error))
        image = cv2.resize(image, (config.camera_width, config.camera_height))
    return shrink(config, image, order)
