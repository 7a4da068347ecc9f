"""Steps a second through the graph, beside the same learner in a plain loop with no ROS."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from common import train

from dqn_driver.config import Config
from dqn_driver.learning.steps import step_record
from dqn_driver.learning.training import Training
from dqn_driver.policy.exploration import Explorer
from dqn_driver.policy.file import Policy
from dqn_driver.policy.pilot import Pilot
from dqn_driver.running.process import tune_process
from dqn_driver.sim.drives import drive_episodes, make_world
from dqn_driver.sim.simulator import Split
from dqn_driver.task.evaluation import score_drives


def bare_training(config: Config) -> Iterator[Training]:
    """Yields after each publication of the weights."""
    training, simulator = Training(config), make_world(config)
    pilot = Pilot(config, training.policy().network(), Explorer(config))
    outcome = simulator.reset(Split.TRAINING.rng(config.seed, 0))
    while training.steps < config.max_steps:
        pilot.actor.use(training.policy().network(), training.next_brief())
        steps = []
        for _ in range(config.weights_interval):
            action = pilot(simulator.observe(), outcome)
            steps.append(step_record(outcome, pilot.decision, pilot.stack.frames[-1]))
            if outcome.ending:
                episode = outcome.episode + 1
                outcome = simulator.reset(Split.TRAINING.rng(config.seed, episode), episode)
            else:
                outcome = simulator.act(action)
        training.remember(np.array(steps, training.dtype))
        while training.owes_update:
            training.update()
        yield training


def trained(config: Config) -> Training:
    *_, training = bare_training(config)
    return training


def score_of(policy: Policy, config: Config, episodes: int = 20) -> dict[str, float]:
    pilot = Pilot(policy.settings, policy.network())
    drives = drive_episodes(make_world(config), pilot, Split.EVALUATION, 0, range(episodes))
    return score_drives(drives, config).summary()


def graph_seconds(steps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return train(Path(folder), f"max_steps:={steps}", "validation_interval:=0")["train_seconds"]


if __name__ == "__main__":
    tune_process()
    cv2.setNumThreads(1)
    for _ in range(2):
        # Both leave out start-up and the first hundred steps, which have no updates.
        times = {t.steps: time.monotonic() for t in bare_training(Config(max_steps=2100))}
        bare, graph = (
            2000 / (times[2100] - times[100]),
            2000 / (graph_seconds(2100) - graph_seconds(100)),
        )
        print(f"graph {graph:.0f}, bare {bare:.0f} steps a second: {graph / bare:.2f}", flush=True)
