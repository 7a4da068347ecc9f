"""The learning loop's bookkeeping: steps in, updates at a set ratio, versioned weights out."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from dqn_driver.agents.learner import Metrics, nest, part_of
from dqn_driver.agents.replay import Replay
from dqn_driver.agents.steps import outcome_of, step_dtype
from dqn_driver.core.errors import UserError
from dqn_driver.core.formats import Arrays
from dqn_driver.policy.actor import WeightsMetadata
from dqn_driver.policy.file import Policy
from dqn_driver.task.actions import ActionTable, action_of
from dqn_driver.task.decision import Stage
from dqn_driver.task.response import Response
from dqn_driver.training.calibration import MEASURED_AT, measure_car, tell_of
from dqn_driver.training.config import Config, algorithm_of, vehicle_of
from dqn_driver.training.request import task_of

COUNTERS = (
    "steps",
    "taught_steps",
    "updates",
    "weights_version",
    "episodes",
    "episodes_learnt",
    "steps_at_episode_end",
    "recorded_steps",
    "has_studied",
    "updates_before_bags",
    "largest_reward",
)
# Values this many times the most that the rewards could add up to have run away.
RUNAWAY = 100
LONGEST_HORIZON = 10_000


class Trainer:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.dtype = step_dtype(config)
        self.replay = Replay(config)
        start = None
        if config.policy:
            start = Policy.load(Path(config.policy)).weights_for(config.steering_values)
        self.learner = algorithm_of(config).learner(self.replay, start)
        self.steps = self.taught_steps = self.updates = self.weights_version = 0
        self.episodes = self.episodes_learnt = self.steps_at_episode_end = 0
        self.recorded_steps, self.updates_before_bags, self.has_studied = 0, 0, False
        self.largest_reward = max(abs(config.q_min), abs(config.q_max))
        self.has_diverged = False
        self.metrics: Metrics = {}
        self.reward, self._task = vehicle_of(config).reward(), task_of(config)
        self._rng = np.random.default_rng(config.seed)
        self._is_taught_first = bool(config.teacher) and not vehicle_of(config).has_person
        self._hindsight = None
        if config.unmapped and config.guide_weight:
            from dqn_driver.training.hindsight import Hindsight  # it needs torch

            self._hindsight = Hindsight(config, self.replay)

    @property
    def is_supervised(self) -> bool:
        return self._is_taught_first and self.episodes < self.config.teacher_episodes

    @property
    def epsilon(self) -> float:
        config = self.config
        if self.is_supervised:  # a few slips show how to recover, but a human should feel none
            return 0.0 if config.teacher == "human" else config.epsilon_end
        if config.epsilon_per_episode:
            fallen = config.epsilon_per_episode * self.episodes_learnt
            return max(config.epsilon_end, config.epsilon_start - fallen)
        learnt = max(0, self.steps + self.recorded_steps - config.prefill_steps)
        progress = learnt / config.epsilon_steps
        left = max(0, 1 - progress) if config.epsilon_decay == "linear" else 0.01**progress
        return config.epsilon_end + left * (config.epsilon_start - config.epsilon_end)

    @property
    def updates_owed(self) -> int:
        config = self.config
        steps = self.steps_at_episode_end if config.update_after_episode else self.steps
        steps += self.recorded_steps - steps % config.update_interval
        due = (steps - config.prefill_steps) * config.updates_per_step
        return int(due - self.updates) if self.updates + 1 <= due and self.replay.can_sample else 0

    def remember(self, steps: np.ndarray, source: str = "") -> np.ndarray:
        """Stores steps, and returns the learner's reward at each."""
        rewards = self._store(steps, source)
        for index in np.flatnonzero(steps["ending"]).tolist():
            self.steps_at_episode_end = self.steps + index + 1
            self.episodes += 1
            self.episodes_learnt += self.steps_at_episode_end > self.config.prefill_steps
        self.steps += len(steps)
        self.taught_steps += steps["stage"].tolist().count(Stage.SUPERVISED)
        return rewards

    def remember_recorded(self, steps: np.ndarray, source: str) -> None:
        self._store(steps, source)
        self.recorded_steps += len(steps)

    def update(self) -> None:
        self.metrics |= self.learner.update(self._rng, self.weights_version)
        self.updates += 1
        if not all(map(math.isfinite, self.metrics.values())):
            raise self._diverged("its loss is not finite")
        horizon = 1 / max(1 - self.config.gamma, 1 / LONGEST_HORIZON)
        if abs(value := self.metrics.get("mean_q", 0)) > RUNAWAY * self.largest_reward * horizon:
            raise self._diverged(f"its values have run away to {value:.3g}")

    def policy(self, exploring: bool = False) -> Policy:
        weights = self.learner.exploring_weights() if exploring else self.learner.weights()
        return Policy(self.config, self._finite(weights), {"steps": self.steps}, self._task)

    def next_metadata(self, testing: bool = False) -> WeightsMetadata:
        self.weights_version += 1
        if testing:
            return WeightsMetadata(self.weights_version)
        stage = Stage.SUPERVISED if self.is_supervised else Stage.LEARNING
        return WeightsMetadata(self.weights_version, self.epsilon, stage)

    def get_state(self) -> tuple[dict[str, Any], Arrays]:
        header = {name: getattr(self, name) for name in COUNTERS}
        parts = {"learner": self._finite(self.learner.get_state())}
        arrays = nest(parts | {"replay": self.replay.get_state()})
        return header | {
            "rng": self._rng.bit_generator.state,
            "response": self.reward.response,
        }, arrays

    def set_state(self, header: dict[str, Any], arrays: Arrays) -> None:
        vars(self).update({name: header[name] for name in COUNTERS})
        self._rng.bit_generator.state = header["rng"]
        if response := header.get("response"):
            self._adapt(Response(*response))
        self.learner.set_state(part_of(arrays, "learner"))
        self.replay.set_state(part_of(arrays, "replay"))

    def with_rewards(self, steps: np.ndarray, source: str) -> np.ndarray:
        """Cars report the task's own reward, which a user's replaces."""
        if self.config.reward:
            steps["reward"] = [
                self.reward.earned(outcome_of(s), action_of(s), source) for s in steps
            ]
        return steps

    def _store(self, steps: np.ndarray, source: str) -> np.ndarray:
        rewards = self.reward.shaped(self.with_rewards(steps, source))
        before = self.replay.added
        self.replay.add(steps, rewards, source)
        due = [n for n in MEASURED_AT if before < n <= self.replay.added]
        if due and self.reward.needs_map:
            self._calibrate(is_last=MEASURED_AT[-1] in due)
        if self._hindsight and len(slots := self._hindsight.review(len(steps))):
            self.replay.relabel(slots, self.reward)
        earned = rewards.arrival + rewards.action * (steps["ending"] == 0)
        self.largest_reward = max(self.largest_reward, float(np.abs(earned).max()))
        return earned

    def _calibrate(self, is_last: bool) -> None:
        replay, response = self.replay, measure_car(self.config, self.replay)
        if response and is_last:
            tell_of(self.config, response)
        if response:
            self._adapt(response)
        if response and self.config.guide_weight:
            replay.relabel(np.arange(len(replay)), self.reward)

    def _adapt(self, response: Response) -> None:
        self.reward.adapt(response)
        described = self.config.curvature(np.array(ActionTable(self.config).steering))
        self.replay.locks = -response.curvature(described) / response.tightest

    def _finite(self, arrays: Arrays) -> Arrays:
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self._diverged("its weights are not finite")
        return arrays

    def _diverged(self, sign: str) -> UserError:
        self.has_diverged = True
        return UserError(
            f"the learner has diverged at step {self.steps}: {sign}. The last checkpoint and the "
            "best policy are kept; resume with a lower learning_rate"
        )
