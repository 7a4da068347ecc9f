"""DQN with n-step targets, a target network, and optionally double targets.

The other value-based learners change what the next state is worth, or the loss.
"""

from functools import cached_property
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dqn_driver.agents.deep.base import DeepLearner, Networks
from dqn_driver.agents.deep.target_cache import TargetCache
from dqn_driver.agents.examples import draw_examples, places_of
from dqn_driver.agents.learner import Metrics, nest, part_of
from dqn_driver.agents.replay import Batch
from dqn_driver.core.formats import Arrays
from dqn_driver.policy.beliefs import best_of

# About the gap in Q between a good action and its neighbour.
SOFTNESS = 0.2
Rows = TypeVar("Rows", Tensor, np.ndarray)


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

    def prior_loss(self, batch: Batch[Tensor]) -> Tensor | float:
        """What holds a learner to its prior where it has no data."""
        return 0.0

    def values_in(self, rows: Rows) -> Rows:
        """Those of the head's rows that are values."""
        return rows

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        settings = self.settings
        if settings.imitate:
            self.descend(loss := self._example_loss(rng))
            return {"loss": loss.item()}
        batch, targets, gaps = self._from_cache(rng) if settings.return_decay else self._fresh(rng)
        rows = self._training_rows(batch.frames, batch.states, rng)
        taken = rows.gather(2, batch.actions[:, None, None].expand(-1, rows.shape[1], 1))[..., 0]
        values = self.values_in(rows)
        if settings.advantage_weight:
            shortfall = (rows.amax(dim=2) - taken).detach()
            targets = targets - settings.advantage_weight * shortfall
        td_loss = self.value_loss(taken, targets, batch.slots)
        widening = 1 / (1 - settings.advantage_weight)  # of every gap, by advantage learning
        loss = td_loss + self.label_loss(values, widening * batch.labels[:, None])
        if gaps is not None:
            loss = loss + self._counterfactual_loss(values.mean(1), batch.actions, widening * gaps)
        if settings.conservative_weight or (settings.teacher and settings.teacher_weight):
            weights = settings.conservative_weight + settings.teacher_weight * batch.taught
            loss = loss + (weights * conservative_penalty(values.mean(1), batch.actions)).mean()
        if settings.example_weight:
            loss = loss + settings.example_weight * self._example_loss(rng)
        self.descend(loss + self.prior_loss(batch))
        q = self.values_in(taken.detach()).mean(1)
        if not settings.return_decay:
            self.set_priorities(batch, q, self.values_in(targets).mean(1))
        if settings.has_course and settings.guide_weight and not settings.return_decay:
            self._prioritise_by_labels(batch, values.detach().mean(1))
        return {"loss": loss.item(), "td_loss": td_loss.item(), "mean_q": q.mean().item()}

    @torch.no_grad()
    def constrain(self) -> None:
        """Fine actions differ by less than a head's noise, so it keeps the form of its labels."""
        if not (self.settings.imitate or self.settings.example_weight):
            return
        network, (smoothing, bowl) = self.online.policy, self._parabola
        shape = (1, network.model.rows, len(bowl) + self.settings.dueling, -1)
        weight, bias = (
            self.values_in(part.view(shape))[:, :, -len(bowl) :]
            for part in (network.head.weight, network.head.bias)
        )
        weight.copy_(smoothing @ weight)
        bias.copy_(smoothing @ (bias - bowl) + bowl)

    @torch.no_grad()
    def target_rows(self, frames: Rows, states: Rows) -> np.ndarray:
        """A learner that keeps several snapshots has one row in each."""
        rows = [self._rows(model, frames, states) for model in self.targets]
        return torch.cat(rows, dim=1).cpu().numpy()

    @torch.no_grad()
    def appraise(self, frames: Rows, states: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The target's rows, and what these states are worth to a step that leads there."""
        chooser = target = self.target_rows(frames, states)
        if self.settings.double_targets:
            chooser = self._rows(self.online, frames, states).cpu().numpy()
        allowed = self.actions.allowed(torch.as_tensor(states).cpu().numpy())
        return target, self.next_values(target, chooser, allowed)

    def exploring_weights(self) -> Arrays:
        """The soft target is a quicker average than the policy, so it makes fewer old mistakes."""
        is_soft = self.settings.return_decay and self.settings.target_rate
        return self.shipped(self.targets[0]) if is_soft else self.weights()

    def get_state(self) -> Arrays:
        cached = {"cache": self.cache.get_state()} if self.settings.return_decay else {}
        return super().get_state() | nest(cached)

    def set_state(self, state: Arrays) -> None:
        super().set_state(state)
        if cached := part_of(state, "cache"):
            self.cache.set_state(cached)

    @cached_property
    def cache(self) -> TargetCache:
        return TargetCache(self)

    def _prioritise_by_labels(self, batch: Batch[Tensor], values: Tensor) -> None:
        """Obstacles and junctions are rare, and are where the network and the guide disagree."""
        regret = batch.labels.amax(1) - batch.labels.gather(1, values.argmax(1)[:, None])[:, 0]
        errors = (values - batch.labels).std(dim=1)
        self.replay["priority"][batch.slots.cpu().numpy()] = (errors + regret).cpu().numpy()

    def _rows(self, networks: Networks, frames: Rows, states: Rows) -> Tensor:
        with self.autocast:
            return networks.policy(
                *(torch.as_tensor(x, device=self.device) for x in (frames, states))
            )

    def _training_rows(self, frames: Tensor, states: Tensor, rng: np.random.Generator) -> Tensor:
        network, rate = self.online.policy, self.settings.dropout
        with self.autocast:
            seen = network.encode(frames, states)
            if rate:
                gains = (rng.random(tuple(seen.shape), np.float32) >= rate) / np.float32(1 - rate)
                gains[:, seen.shape[1] - network.model.inputs :] = 1  # the commands are kept
                seen = seen * self.tensor(gains)
            return network.outputs(network.trunk(seen))

    def _fresh(self, rng: np.random.Generator) -> tuple[Batch[Tensor], Tensor, None]:
        batch = self.draw(rng)
        _, values = self.appraise(batch.next_frames, batch.next_states)
        returns, discounts = batch.returns.cpu().numpy(), batch.discounts.cpu().numpy()
        return (
            batch,
            self.tensor(self.targets_for(returns, discounts, values).astype(np.float32)),
            None,
        )

    def _from_cache(self, rng: np.random.Generator) -> tuple[Batch[Tensor], Tensor, Tensor]:
        is_due = self.updates % self.settings.target_update_interval == 0
        slots, targets, gaps = self.cache.draw(rng, is_due)
        batch = self.augmented(slots, rng, 0)
        if self.mirroring.is_on:
            gaps[: len(gaps) // 2] = gaps[: len(gaps) // 2, self.actions.mirrored]
        return batch, self.tensor(targets), self.tensor(gaps)

    @cached_property
    def _parabola(self) -> tuple[Tensor, Tensor]:
        """Labels are a fixed bowl, plus a plane. The first of these keeps only a plane."""
        places = places_of(self.actions, self.actions.steering, self.actions.speeds)
        plane = np.column_stack([places, np.ones(len(places))])
        smoothing, bowl = plane @ np.linalg.pinv(plane), -(places**2).sum(axis=1, keepdims=True)
        return self.tensor(smoothing).float(), self.tensor(bowl).float()

    def _example_loss(self, rng: np.random.Generator) -> Tensor:
        if not (examples := draw_examples(self.replay, self.settings, self.actions, rng)):
            return torch.zeros((), device=self.device, requires_grad=True)
        frames, states, labels = map(self.tensor, examples)
        values = self.values_in(self._training_rows(self.jittered(frames, rng), states, rng))
        gaps = values - labels[:, None]
        return 0.5 * (gaps - gaps.mean(dim=-1, keepdim=True)).square().mean()

    def _counterfactual_loss(self, values: Tensor, actions: Tensor, gaps: Tensor) -> Tensor:
        gained = values - values.gather(1, actions[:, None])
        errors = self.error(gained, gaps.nan_to_num()) * gaps.isfinite()
        return self.settings.counterfactual_weight * errors.mean()
