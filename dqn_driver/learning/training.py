"""The learning loop's bookkeeping: steps in, updates at a set ratio, versioned weights out."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.config import Config
from dqn_driver.errors import UserError
from dqn_driver.learning.dqn import DQN
from dqn_driver.learning.learner import Learner, nest, part_of
from dqn_driver.learning.replay import Replay
from dqn_driver.learning.shaping import Shaper
from dqn_driver.learning.steps import step_dtype
from dqn_driver.payload import Arrays
from dqn_driver.policy.actor import Brief
from dqn_driver.policy.file import Policy
from dqn_driver.task.controls import clamp, ActionTable

COUNTERS = (
    "steps",
    "updates",
    "weights_version",
    "episodes_learnt",
    "steps_at_episode_end",
    "recorded_steps",
    "has_studied",
)


class Training:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.dtype = step_dtype(config)
        self.replay = Replay(config.replay_capacity, self.dtype, config.stack_depth, len(ActionTable(config)))
        self.learner: Learner = DQN(
            config, Policy.load(Path(config.policy)).weights if config.policy else None
        )
        self.steps = self.updates = self.weights_version = 0
        self.episodes_learnt = self.steps_at_episode_end = 0
        self.recorded_steps, self.has_studied = 0, False
        self.figures: dict[str, float] = {}
        self._shaper = Shaper(config)
        self._rng = np.random.default_rng(config.seed)

    @property
    def epsilon(self) -> float:
        config = self.config
        if config.epsilon_per_episode:
            fallen = config.epsilon_per_episode * self.episodes_learnt
            return max(config.epsilon_end, config.epsilon_start - fallen)
        progress = clamp(
            (self.steps + self.recorded_steps - config.prefill_steps) / config.epsilon_steps, 0, 1
        )
        return config.epsilon_start + progress * (config.epsilon_end - config.epsilon_start)

    @property
    def has_diverged(self) -> bool:
        return not all(map(math.isfinite, self.figures.values()))

    @property
    def owes_update(self) -> bool:
        steps = self.steps_at_episode_end if self.config.update_after_episode else self.steps
        due = (
            steps + self.recorded_steps - self.config.prefill_steps
        ) * self.config.updates_per_step
        return self.updates + 1 <= due and self.replay.can_sample

    def remember(self, steps: np.ndarray, source: str = "") -> np.ndarray:
        """Stores steps, and returns the learner's reward at each."""
        rewards = self._store(steps, source)
        for index in np.flatnonzero(steps["ending"]).tolist():
            self.steps_at_episode_end = self.steps + index + 1
            self.episodes_learnt += self.steps_at_episode_end > self.config.prefill_steps
        self.steps += len(steps)
        return rewards

    def remember_recorded(self, steps: np.ndarray, source: str) -> None:
        self._store(steps, source)
        self.recorded_steps += len(steps)

    def update(self) -> None:
        self.figures = self.learner.update(self.replay, self._rng)
        self.updates += 1
        if self.has_diverged:
            raise UserError(
                f"the loss is not finite at step {self.steps}; check the rewards, or lower "
                "learning_rate. The last checkpoint and the best policy are kept"
            )

    def policy(self) -> Policy:
        return Policy(self.config, self.learner.weights(), {"steps": self.steps})

    def next_brief(self, greedy: bool = False) -> Brief:
        self.weights_version += 1
        return Brief(self.weights_version, 0.0 if greedy else self.epsilon)

    def get_state(self) -> tuple[dict[str, Any], Arrays]:
        header = {name: getattr(self, name) for name in COUNTERS}
        arrays = nest({"learner": self.learner.get_state(), "replay": self.replay.get_state()})
        return header | {"rng": self._rng.bit_generator.state}, arrays

    def set_state(self, header: dict[str, Any], arrays: Arrays) -> None:
        vars(self).update({name: header[name] for name in COUNTERS})
        self._rng.bit_generator.state = header["rng"]
        self.learner.set_state(part_of(arrays, "learner"))
        self.replay.set_state(part_of(arrays, "replay"))

    def _store(self, steps: np.ndarray, source: str) -> np.ndarray:
        rewards = self._shaper(steps)
        self.replay.add(steps, rewards, source)
        return rewards.arrival + rewards.action * (steps["ending"] == 0)
