"""DDPG (Lillicrap et al. 2016). The critic trains the convolutions, and the actor borrows them."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.learners.deep import DeepLearner
from dqn_driver.learners.interface import Figures
from dqn_driver.learners.network import dense_layers, through
from dqn_driver.learning.replay import Batch, Replay
from dqn_driver.policy.architecture import Architecture

# Keeps the actor off the flat ends of tanh, from where no gradient could bring it back.
SATURATION_COST = 0.002


class Critic(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        seen, width = architecture.widths[:2]
        self.dense, self.norms = dense_layers([seen, width], "norm_relu")
        self.joined = nn.Sequential(
            nn.Linear(width + architecture.columns, width), nn.ReLU(), nn.Linear(width, 1)
        )
        with torch.no_grad():  # or a few commands would be lost among the many features
            self.joined[0].weight[:, width:].uniform_(-1, 1)  # type: ignore[index]

    def forward(self, seen: Tensor, commands: Tensor) -> Tensor:
        """`commands` is (batch, candidates, size); gives each candidate's value."""
        state = through(self.dense, self.norms, "norm_relu", seen)
        states = state[:, None].expand(-1, commands.shape[1], -1)
        return self.joined(torch.cat([states, commands], dim=2))[..., 0]


class DDPG(DeepLearner):
    @cached_property
    def _table(self) -> Tensor:
        """The commands for which the guide has an answer at every step."""
        rows = self.actions.rows if self.config.guide_weight else []
        table = np.reshape(rows, (-1, len(self.actions.rows[0])))
        return self.tensor(self.actions.commands_of(table))

    def set_prior(self, head: nn.Linear) -> None:
        head.weight.mul_(0.1)

    def make_critic(self, architecture: Architecture) -> nn.Module:
        return Critic(architecture)

    @torch.no_grad()
    def value_targets(self, batch: Batch[Tensor]) -> Tensor:
        (target,) = self.targets
        with self.autocast:
            seen = target.policy.see(batch.next_frames, batch.next_states).float()
        commands = target.policy.answer(target.policy.think(seen)).tanh()
        return batch.returns + batch.discounts * target.critic(seen, commands)[:, 0]

    def update(self, replay: Replay, rng: np.random.Generator, published: int) -> Figures:
        batch, policy, critic = self.draw(replay, rng), self.online.policy, self.online.critic
        targets, taken = self.value_targets(batch), batch.commands.clamp(-1, 1)[:, None]
        with self.autocast:
            seen = policy.see(batch.frames, batch.states).float()
        values = critic(seen, torch.cat([taken, self._table.expand(len(seen), -1, -1)], dim=1))
        q, gaps = values[:, 0], nn.functional.pad(batch.alternatives, (1, 0))
        loss = self.error(q, targets).mean() + self.guide_loss(values, gaps)

        raw = policy.answer(policy.think(seen.detach()))
        critic.requires_grad_(False)
        gain = critic(seen.detach(), raw.tanh()).mean() - SATURATION_COST * raw.square().mean()
        critic.requires_grad_(True)
        straying = ((raw.tanh() - taken).square().mean(dim=(1, 2)) * batch.taught).mean()
        self.descend(loss - gain + self.config.teacher_weight * straying)
        self.note_surprise(replay, batch, q, targets)
        return {"loss": loss.item(), "mean_q": q.mean().item()}
