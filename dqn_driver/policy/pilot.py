"""A policy driven straight from images, with no graph in between."""

import numpy as np

from dqn_driver.core.errors import refuse_if
from dqn_driver.policy.actor import Actor, Advice
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.model import Inference
from dqn_driver.policy.observations import Scene, observation_of
from dqn_driver.policy.settings import PolicySettings
from dqn_driver.policy.stacker import FrameStacker
from dqn_driver.task.actions import Action
from dqn_driver.task.decision import Decision
from dqn_driver.task.turns import Turn


class Pilot:
    def __init__(
        self, settings: PolicySettings, network: Inference, explorer: Explorer | None = None
    ) -> None:
        self.settings, self.observation = settings, observation_of(settings)
        self.actor = Actor(settings, network, explorer)
        self._stacker, self._position = FrameStacker(settings), 0

    def reset(self) -> None:
        """Forgets the frames and commands so far. Call it whenever the car has been moved."""
        self._position = 0

    def tell(self, turn: str) -> None:
        """What to do from now on: go left, straight or right at junctions, or stop."""
        refuse_if(not self.settings.turns, "this policy never learnt turns; train with turns:=true")
        self.actor.turn = Turn.named(turn)

    def act(
        self, seen: np.ndarray, speed: float | None = None, advice: Advice | None = None
    ) -> Decision:
        """Call it once a period, with an RGB image. The pedals need the speed, in m/s."""
        refuse_if(speed is None and self.settings.speed_input, "this policy also needs the speed")
        self.seen, self.stack = (
            seen,
            self._stacker.push(self.observation.frame(seen), self._position),
        )
        self._position += 1
        speed = self.settings.target_speed if speed is None else speed
        self.decision = self.actor.decide(self.stack, speed, advice)
        return self.decision

    def __call__(self, scene: Scene, advice: Advice | None = None) -> Action:
        self._position, self.actor.turn = scene.outcome.step, scene.outcome.turn
        return self.act(self.observation.read(scene), scene.outcome.speed, advice).choice
