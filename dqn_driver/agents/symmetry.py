"""Whether a task is the same in a mirror, judged from replay memory."""

import numpy as np

from dqn_driver.agents.image_shift import measure_shift
from dqn_driver.agents.replay import Replay
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.task.actions import ActionTable

SAMPLES = 400
# Steps are held out in runs, since a neighbour would give the answer away.
RUN, FOLDS = 12, 3
RIDGE = 0.1


class Mirroring:
    def __init__(self, settings: LearnerSettings, replay: Replay, actions: ActionTable) -> None:
        is_possible = not settings.vector_size and actions.mirrored is not None
        self._replay, self._is_car = replay, not settings.action_size
        self._is_open = is_possible and settings.mirror == "auto"
        self._is_sure = is_possible and settings.mirror == "true"
        self.verdict = [0, 0]  # whether it was found symmetric, and at which step

    @property
    def is_on(self) -> bool:
        return self._is_sure or (self._is_open and bool(self.verdict[0]))

    def decide(self) -> bool:
        """Judges afresh whenever the steps have grown by half."""
        replay = self._replay
        if self._is_open and replay.added >= 1.5 * self.verdict[1]:
            # Only where an environment's actions steer is it known what their mirror images are.
            steers = self._is_car or measure_shift(replay).any()
            self.verdict = [
                int(steers and mirror_cost(replay) < 1),
                replay.added,
            ]
        return self.is_on


def mirror_cost(replay: Replay) -> float:
    """The error in predicting rewards from frames with mirrored steps added, over that without.

    The predictor is kernel ridge regression.
    """
    before, after = replay.chains(2, SAMPLES).T
    rewards = replay.arrival_rewards(after).clip(-1, 2).astype(float)
    if len(after) < RUN * FOLDS or not rewards.std():
        return np.inf
    frames = replay["frame"][after].astype(np.float32)
    frames /= frames.mean(axis=(1, 2), keepdims=True) + 1
    frames -= frames.mean(axis=2, keepdims=True)
    frames /= np.sqrt((frames**2).sum(axis=(1, 2, 3), keepdims=True)) + 1e-6
    steering = 0.3 * replay.locks[replay["action"][before]]
    plain = np.column_stack([frames.reshape(len(after), -1), steering])
    mirrored = np.column_stack([frames[:, :, ::-1].reshape(len(after), -1), -steering])
    squares = (plain**2).sum(axis=1)
    alike, alike_mirrored = (
        np.exp(2 * plain @ other.T - squares - squares[:, None]) for other in (plain, mirrored)
    )
    folds = after // RUN % FOLDS
    rewards -= rewards.mean()
    return _error(alike + alike_mirrored, rewards, folds) / _error(alike, rewards, folds)


def _error(kernel: np.ndarray, rewards: np.ndarray, folds: np.ndarray) -> float:
    total = 0.0
    for fold in range(FOLDS):
        seen, held = folds != fold, folds == fold
        weights = np.linalg.solve(kernel[seen][:, seen] + RIDGE * np.eye(seen.sum()), rewards[seen])
        total += ((kernel[held][:, seen] @ weights - rewards[held]) ** 2).sum()
    return total
