"""DDPG (Lillicrap et al. 2016). The critic trains the convolutions, and the actor borrows them."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from dqn_driver.agents.deep.base import DeepLearner
from dqn_driver.agents.learner import Metrics
from dqn_driver.agents.networks import Network, dense_layers, through
from dqn_driver.agents.replay import Batch
from dqn_driver.agents.settings import LearnerSettings

# Keeps the actor off the flat ends of tanh, from where no gradient could bring it back.
SATURATION_COST = 0.002


class Critic(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        seen, width = network.widths[:2]
        self.dense, self.norms = dense_layers([seen, width], "norm_relu")
        self.joined = nn.Sequential(
            nn.Linear(width + network.model.columns, width), nn.ReLU(), nn.Linear(width, 1)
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
        rows = self.actions.rows if self.settings.guide_weight else []
        table = np.reshape(rows, (-1, len(self.actions.rows[0])))
        return self.tensor(self.actions.commands_of(table))

    @staticmethod
    def set_prior(settings: LearnerSettings, head: nn.Linear) -> None:
        head.weight.mul_(0.1)

    def make_critic(self, network: Network) -> nn.Module:
        return Critic(network)

    @torch.no_grad()
    def value_targets(self, batch: Batch[Tensor]) -> Tensor:
        (target,) = self.targets
        with self.autocast:
            seen = target.policy.encode(batch.next_frames, batch.next_states).float()
        commands = target.policy.outputs(target.policy.trunk(seen)).tanh()
        return batch.returns + batch.discounts * target.critic(seen, commands)[:, 0]

    def update(self, rng: np.random.Generator, published: int) -> Metrics:
        batch, policy, critic = self.draw(rng), self.online.policy, self.online.critic
        targets, taken = self.value_targets(batch), batch.commands.clamp(-1, 1)[:, None]
        with self.autocast:
            seen = policy.encode(batch.frames, batch.states).float()
        values = critic(seen, torch.cat([taken, self._table.expand(len(seen), -1, -1)], dim=1))
        q, gaps = values[:, 0], nn.functional.pad(batch.labels, (1, 0))
        loss = self.error(q, targets).mean() + self.label_loss(values, gaps)

        raw = policy.outputs(policy.trunk(seen.detach()))
        critic.requires_grad_(False)
        gain = critic(seen.detach(), raw.tanh()).mean() - SATURATION_COST * raw.square().mean()
        critic.requires_grad_(True)
        straying = ((raw.tanh() - taken).square().mean(dim=(1, 2)) * batch.taught).mean()
        self.descend(loss - gain + self.settings.teacher_weight * straying)
        self.set_priorities(batch, q, targets)
        return {"loss": loss.item(), "mean_q": q.mean().item()}
