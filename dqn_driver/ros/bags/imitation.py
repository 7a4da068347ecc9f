"""A recording as steps that show a driver to copy."""

from collections.abc import Iterator

import numpy as np

from dqn_driver.agents.steps import step_record
from dqn_driver.policy.models import model_of
from dqn_driver.policy.preprocess import view_of
from dqn_driver.ros.bags.frames import BagFrame, BagFrames
from dqn_driver.task.actions import ActionTable, clamp
from dqn_driver.task.decision import NOTHING, Decision
from dqn_driver.task.referee import Outcome
from dqn_driver.training.config import Config
from dqn_driver.training.recordings.held_out import SIDE_VIEW, Stretches


class Imitation:
    def __init__(self, config: Config) -> None:
        self._config, self._actions, self._stretches = config, ActionTable(config), Stretches()
        self._state = np.zeros(model_of(config).inputs, np.float32)
        self._episode = self._step = 0

    def steps(self, frames: BagFrames) -> Iterator[tuple[object, ...]]:
        """The forward camera's, and then those of each side camera that are not held out."""
        self._step = -1
        self._stretches.begin()
        for frame in frames.driving():
            seconds = (frame.time - frames.began) / 1e9
            yield self._record(frame, seconds, self._stretches.stage_at(seconds), 0.0)
        for topic, recovery in frames.bag.side_cameras.items():
            side, self._step = BagFrames(frames.bag, self._config), -1
            side.camera = topic
            for frame in side.driving():
                if self._stretches.holds_out(seconds := (frame.time - side.began) / 1e9):
                    self._step = -1
                else:
                    yield self._record(frame, seconds, SIDE_VIEW, recovery)
            frames.tally.side_views += side.tally.used

    def _record(
        self, frame: BagFrame, seconds: float, stage: int, recovery: float
    ) -> tuple[object, ...]:
        assert frame.command
        self._step = self._step + 1 if frame.position else 0
        self._episode += self._step == 0
        steering = clamp(frame.command.controls.steering + recovery, -1, 1)
        speed = frame.speed or self._config.target_speed
        action = self._actions.nearest(steering, speed)
        return step_record(
            Outcome(self._episode, self._step, speed=speed, x=seconds),
            Decision(steering, 0, 0, speed, action, False, 0, NOTHING, self._state, stage),
            frame.shrunk,
            view_of(self._config, frame.image, frame.order),
        )
