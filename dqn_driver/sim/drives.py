"""Whole episodes with no graph, for validation and evaluation."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from dqn_driver.config import Config
from dqn_driver.sim.simulator import Simulator, Split
from dqn_driver.task.controls import Action
from dqn_driver.task.evaluation import Drive
from dqn_driver.task.referee import Outcome
from dqn_driver.vehicles.gym_world import GymWorld

# Chooses an action from what the policy sees.
Driver = Callable[[np.ndarray, Outcome], Action]
World = Simulator | GymWorld


def make_world(config: Config) -> World:
    return GymWorld(config) if config.vehicle == "gymnasium" else Simulator(config)


def drive_episodes(
    world: World, driver: Driver, split: Split, seed: int, episodes: Iterable[int]
) -> Iterator[Drive]:
    for episode in episodes:
        drive = Drive([world.reset(split.rng(seed, episode), episode)])
        while not world.outcome.ending:
            action = driver(world.observe(), world.outcome)
            drive.steering.append(world.actions.row(action)[0])
            drive.outcomes.append(world.act(action))
        yield drive
