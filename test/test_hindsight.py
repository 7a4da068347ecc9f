"""Learning from collisions alone."""

import numpy as np
import pytest

from dqn_driver.agents.steps import step_dtype
from dqn_driver.policy.preprocess import shrink
from dqn_driver.task.pose import Pose
from dqn_driver.task.referee import Ending, Referee
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.trainer import Trainer


def drive_blind(config, count):
    """Steps of a car that follows the road alone; and the labels of a guide that sees all."""
    vehicle = vehicle_of(config)
    world, reward = vehicle.world(), vehicle.reward()
    seeing, outcome = Referee(config, world.roads), world.next_episode(0)
    steps, seen = np.zeros((2, count), step_dtype(config))
    for i in range(count):
        pose = Pose(outcome.x, outcome.y, outcome.yaw)
        truth = seeing.judge(outcome.episode, outcome.step, 0, pose, 9, False, world.things)
        for name in vars(outcome):
            steps[name][i], seen[name][i] = getattr(outcome, name), getattr(truth, name)
        steps["frame"][i] = shrink(config, world.render())
        action = int(reward.shaped(steps[i : i + 1]).labels.argmax())
        outcome = world.next_episode(outcome.episode + 1) if outcome.ending else world.act(action)
    return steps, reward.shaped(seen).labels


@pytest.mark.parametrize("settings", [{"turns": True}, {"car": "deepracer", "map": "circuit"}])
def test_collisions_teach_the_guide_the_way_round(settings):
    config = Config(obstacles=2, unmapped=True, replay_capacity=2000, **settings)
    steps, truth = drive_blind(config, 1900)
    assert np.count_nonzero(steps["ending"] == Ending.COLLISION) > 10
    trainer = Trainer(config)
    # The detector is fitted on the first part, and has never seen the episodes of the second.
    for part in np.split(steps, [1000]):
        trainer.remember(part)
    later = np.arange(1000, np.flatnonzero(steps["ending"])[-1])

    def is_wrong(labels):
        return truth[later].max(axis=1) - truth[later, labels[later].argmax(axis=1)] > 0.3

    was_wrong = is_wrong(trainer.reward.shaped(steps).labels)
    still_wrong = is_wrong(trainer.replay["labels"])
    assert was_wrong.mean() > 0.1
    assert still_wrong[was_wrong].mean() < 0.6
    assert still_wrong[~was_wrong].mean() < 0.15


def test_with_no_collision_the_labels_stay_as_they_are():
    config = Config(obstacles=2, unmapped=True, replay_capacity=1000)
    steps = np.zeros(600, step_dtype(config))
    steps["step"], steps["x"], steps["aim_left"] = np.arange(600), np.arange(600), 0.2
    trainer = Trainer(config)
    for _ in range(4):
        trainer.remember(steps)
    assert (trainer.replay["aim_left"] == np.float32(0.2)).all()
