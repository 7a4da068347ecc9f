"""DQN with n-step targets, a target network, and optionally double targets.

The other value-based learners change what the next state is worth, or the loss.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dqn_driver.agents.deep.base import DeepLearner
from dqn_driver.agents.learner import Metrics
from dqn_driver.agents.replay import Batch
from dqn_driver.policy.beliefs import best_of

# About the gap in Q between a good action and its neighbour.
SOFTNESS = 0.2


def conservative_penalty(q: Tensor, actions: Tensor) -> Tensor:
    """Conservative Q-learning's term: a soft maximum of Q, less the Q of the action in the data."""
    return SOFTNESS * functional.cross_entropy(q / SOFTNESS, actions, reduction="none")


class DQN(DeepLearner):
    def next_values(
        self, target: np.ndarray, chooser: np.ndarray, allowed: np.ndarray | None
    ) -> np.ndarray:
        """From (batch, rows, actions) to (batch, rows), each row by its own best action.

        `chooser` picks the next action and `target` values it. They differ with double targets.
        """
        return (target * best_of(chooser, None if allowed is None else allowed[:, None])).sum(-1)

    def targets_for(
        self, returns: np.ndarray, discounts: np.ndarray, next_values: np.ndarray
    ) -> np.ndarray:
        return returns[:, None] + discounts[:, None] * next_values

    def value_loss(self, taken: Tensor, targets: Tensor, slots: Tensor) -> Tensor:
        optimism = self.settings.optimism
        weights = torch.where(targets > taken, 2 * optimism, 2 - 2 * optimism)
        return (weights * self.error(taken, targets)).mean()

    def values_in(self, rows: Tensor) -> Tensor:
        """Those of the head's rows that are values."""
        return rows

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        settings, batch = self.settings, self.draw(rng)
        targets = self._bootstrap(batch)
        with self.autocast:
            rows = self.online.policy(batch.frames, batch.states)
        taken = rows.gather(2, batch.actions[:, None, None].expand(-1, rows.shape[1], 1))[..., 0]
        values = self.values_in(rows)
        if settings.advantage_weight and settings.head == "values":
            shortfall = (rows.amax(dim=2) - taken).detach()
            targets = targets - settings.advantage_weight * shortfall
        td_loss = self.value_loss(taken, targets, batch.slots)
        loss = td_loss * (not settings.imitate) + self.label_loss(values, batch.labels[:, None])
        if settings.conservative_weight or settings.teacher:
            weights = settings.conservative_weight + settings.teacher_weight * batch.taught
            loss = loss + (weights * conservative_penalty(values.mean(1), batch.actions)).mean()
        self.descend(loss)
        q = self.values_in(taken.detach()).mean(1)
        self.set_priorities(batch, q, self.values_in(targets).mean(1))
        return {"loss": loss.item(), "td_loss": td_loss.item(), "mean_q": q.mean().item()}

    def _bootstrap(self, batch: Batch[Tensor]) -> Tensor:
        seen = batch.next_frames, batch.next_states
        with torch.no_grad(), self.autocast:
            # A learner that keeps several snapshots has one row in each.
            chooser = target = torch.cat([model.policy(*seen) for model in self.targets], dim=1)
            if self.settings.double_targets:
                chooser = self.online.policy(*seen)
        allowed = self.actions.allowed(batch.next_states.cpu().numpy())
        values = self.next_values(target.cpu().numpy(), chooser.cpu().numpy(), allowed)
        returns, discounts = batch.returns.cpu().numpy(), batch.discounts.cpu().numpy()
        return self.tensor(self.targets_for(returns, discounts, values).astype(np.float32))
