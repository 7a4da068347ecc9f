"""Recurrent PPO (Schulman et al. 2017), with GAE."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.agents.deep.base import DeepLearner
from dqn_driver.agents.learner import Metrics
from dqn_driver.agents.networks import Network
from dqn_driver.agents.replay import Batch
from dqn_driver.agents.rollouts import NO_NEXT, Rollouts, advantages
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.policy.beliefs import FORBIDDEN

VALUE_WEIGHT = 0.5
# The guide reward that is worth one logit.
TEMPERATURE = 0.08
# Advantages are scaled to 1, which is many times a gap in the guide's reward.
GUIDE_SCALE = 10.0


def clipped_objective(log_ratio: Tensor, advantage: Tensor, clip_range: float) -> Tensor:
    ratio = log_ratio.exp()
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip_range, 1 + clip_range) * advantage)


def sequences(nexts: np.ndarray, length: int) -> np.ndarray:
    """Cuts a rollout into rows of consecutive steps, padded with NO_NEXT. None spans episodes."""
    rows, used = [], np.zeros(len(nexts), bool)
    for first in range(len(nexts)):
        if not used[first]:
            row = [first]
            while len(row) < length:
                row.append(NO_NEXT if row[-1] == NO_NEXT else int(nexts[row[-1]]))
            used[[index for index in row if index != NO_NEXT]] = True
            rows.append(row)
    return np.array(rows)


class PPO(DeepLearner):
    @cached_property
    def _rollouts(self) -> Rollouts:
        return Rollouts(self.settings.rollout_steps)

    @staticmethod
    def set_prior(settings: LearnerSettings, head: nn.Linear) -> None:
        head.weight.mul_(0.01)
        head.bias.zero_()

    def make_critic(self, network: Network) -> nn.Module:
        return nn.Linear(network.head.in_features, 1)

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        settings = self.settings
        if not (rollout := self._rollouts.take(self.replay, published)):
            return {}
        batch = self.on_device(self.replay.batch(rollout.slots, 1, settings.gamma))
        with torch.no_grad():
            # Each step carries the memory that it was taken with, so one pass repeats them all.
            log_chances, values = self._unroll(batch.frames, batch.states, 1)
            next_values = self._unroll(batch.next_frames, batch.next_states, 1)[1]
        errors = (batch.returns + batch.discounts * next_values - values).cpu().numpy()
        carry = batch.discounts.cpu().numpy() * settings.trace_decay
        advantage = self.tensor(advantages(errors, carry, rollout.nexts))
        targets = (
            log_chances.gather(1, batch.actions[:, None])[:, 0],
            (advantage - advantage.mean()) / (advantage.std() + 1e-6),
            advantage + values,
        )
        rows = sequences(rollout.nexts, settings.sequence_steps)
        parts = max(1, rows.size // max(settings.batch_size, settings.sequence_steps))
        for _ in range(settings.epochs):
            for part in np.array_split(rng.permutation(rows), parts):
                loss = self._loss(batch, self.tensor(part.ravel()), *targets)
                self.descend(loss + self._from_guide(rollout.slots, rng))
        return {"loss": loss.item(), "mean_q": values.mean().item()}

    def _loss(
        self, batch: Batch[Tensor], at: Tensor, before: Tensor, advantage: Tensor, returns: Tensor
    ) -> Tensor:
        settings = self.settings
        log_chances, values = self._unroll(
            batch.frames[at], batch.states[at], settings.sequence_steps
        )
        log_ratio = log_chances.gather(1, batch.actions[at, None])[:, 0] - before[at]
        gain = clipped_objective(log_ratio * (at != NO_NEXT), advantage[at], settings.clip_range)
        entropy = -(log_chances.exp() * log_chances).sum(dim=1)
        loss = VALUE_WEIGHT * self.error(values, returns[at]) - settings.entropy_weight * entropy
        return (loss - gain)[at != NO_NEXT].mean()

    def _from_guide(self, slots: np.ndarray, rng: np.random.Generator) -> Tensor | float:
        """Its labels do not depend on who drove, so these steps may be mirrored."""
        settings = self.settings
        if not (settings.guide_weight and settings.alternatives_weight):
            return 0.0
        batch = self.augmented(rng.choice(slots, settings.batch_size), rng, 1)
        logits = self._unroll(batch.frames, batch.states, 1, masked=False)[0]
        return self.label_loss(logits * TEMPERATURE, batch.labels) * GUIDE_SCALE

    def _unroll(
        self, frames: Tensor, states: Tensor, length: int, masked: bool = True
    ) -> tuple[Tensor, Tensor]:
        """Log chances and values, for sequences that start from their first step's memory."""
        policy = self.online.policy
        with self.autocast:
            trunk = policy.trunk(policy.encode(frames, states))
        memory, recurred = states[::length, policy.model.inputs :], []
        for step in trunk.float().unflatten(0, (-1, length)).unbind(1):
            step, memory = policy.recur(step, memory)
            recurred.append(step)
        features = torch.stack(recurred, dim=1).flatten(0, 1)
        logits = policy.outputs(features)[:, 0]
        if masked and (allowed := self.actions.allowed(states.cpu().numpy())) is not None:
            logits = logits.masked_fill(self.tensor(~allowed), FORBIDDEN)
        return logits.log_softmax(dim=1), self.online.critic(features)[:, 0]
