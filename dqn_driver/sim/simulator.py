"""The driving task in the built-in town. The sim node and the Gymnasium form both run this."""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from dqn_driver.config import Config
from dqn_driver.sim.car import Car
from dqn_driver.sim.looks import random_looks
from dqn_driver.sim.renderer import Renderer
from dqn_driver.sim.scenery import Scenery
from dqn_driver.task.controls import Action, ActionTable, Controls
from dqn_driver.task.lane import NO_LANE, LaneSensor
from dqn_driver.task.maps import load_map
from dqn_driver.task.referee import Outcome, Referee


class Split(IntEnum):
    """Separate random streams, so that no start or look is shared between these uses."""

    TRAINING = 1
    VALIDATION = 2
    EVALUATION = 3

    @classmethod
    def of(cls, config: Config) -> "Split":
        return cls.TRAINING if config.mode == "train" else cls.EVALUATION

    def rng(self, seed: int, episode: int) -> np.random.Generator:
        return np.random.default_rng([self, seed, episode])


# At full variety, what is added to each setting lies in this range.
VARIETY = {
    "sim_camera_height": (-0.15, 0.15),
    "sim_camera_left": (-0.12, 0.12),
    "sim_camera_pitch": (-3.5, 3.5),
    "sim_camera_yaw": (-3.5, 3.5),
    "sim_grip": (-1.0, 1.0),
    "sim_delay": (-0.03, 0.11),
}


def _varied(config: Config, rng: np.random.Generator) -> Config:
    changes = {
        name: getattr(config, name) + config.sim_variety * rng.uniform(*span)
        for name, span in VARIETY.items()
    }
    return replace(config, **changes)


class Simulator:
    car: Car
    outcome: Outcome

    def __init__(self, config: Config) -> None:
        self.config = config
        self.actions = ActionTable(config)
        self.roads = load_map(config)
        self.scenery = Scenery(self.roads)
        self.referee = Referee(config, self.roads)
        self._renderer = Renderer(self.roads, self.scenery)
        self._lane = LaneSensor(config, self.roads) if config.observation == "lane" else None

    def reset(self, rng: np.random.Generator, episode: int = 0) -> Outcome:
        start = self.roads.random_start(rng, self.config.start_span)
        config = _varied(self.config, rng) if self.config.sim_variety else self.config
        self.car = Car(config, start)
        self._renderer.prepare(config, random_looks(rng, config), rng)
        return self._judge(episode, 0)

    def step(self, controls: Controls) -> Outcome:
        self.car.command(controls)
        self.car.advance(self.config.period)
        return self._judge(self.outcome.episode, self.outcome.step + 1)

    def act(self, action: Action) -> Outcome:
        return self.step(self.actions.controls(action, self.car.speed))

    def render(self) -> np.ndarray:
        """The camera's RGB image."""
        return self._renderer.render(self.car.pose)

    def observe(self) -> np.ndarray:
        """What the policy sees."""
        if not self._lane:
            return self.render()
        state = self._lane(self.car.pose)
        return NO_LANE if state is None else state

    def _judge(self, episode: int, step: int) -> Outcome:
        pose = self.car.pose
        self.outcome = self.referee.judge(
            episode, step, step * self.config.period, pose, self.car.speed, self.scenery.hits(pose)
        )
        return self.outcome
