"""A policy driven straight from images, with no graph in between."""

import numpy as np

from dqn_driver.config.policy import PolicySettings
from dqn_driver.perception.preprocess import order_of, shrink
from dqn_driver.perception.stacker import FrameStacker
from dqn_driver.policy.actor import Actor, Network
from dqn_driver.policy.exploration import Explorer
from dqn_driver.task.controls import Action
from dqn_driver.task.referee import Outcome


class Pilot:
    def __init__(
        self, settings: PolicySettings, network: Network, explorer: Explorer | None = None
    ) -> None:
        self.settings = settings
        self.actor = Actor(settings, network, explorer)
        self._stacker = FrameStacker(settings)

    def __call__(self, image: np.ndarray, outcome: Outcome) -> Action:
        frame = (
            image if self.settings.vector_size else shrink(self.settings, image, order_of(image))
        )
        self.stack = self._stacker.push(frame, outcome.step)
        self.decision = self.actor.decide(self.stack, outcome.speed)
        return self.decision.choice
