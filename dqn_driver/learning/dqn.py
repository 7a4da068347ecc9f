"""DQN with n-step targets, a target network, and optionally double targets."""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dqn_driver.config import Config
from dqn_driver.errors import UserError
from dqn_driver.learning.augment import jitter_colours, mirror_half
from dqn_driver.learning.learner import nest, part_of
from dqn_driver.learning.network import QNetwork
from dqn_driver.learning.optimiser import Optimiser
from dqn_driver.learning.replay import Replay
from dqn_driver.payload import Arrays
from dqn_driver.policy.architecture import Architecture
from dqn_driver.task.controls import ActionTable

# About the gap in Q between a good action and its neighbour.
SOFTNESS = 0.2


def alternatives_loss(q: Tensor, alternatives: Tensor) -> Tensor:
    gaps = q - alternatives
    return functional.huber_loss(gaps, gaps.mean(-1, keepdim=True).expand_as(gaps))


def q_targets(returns: Tensor, discounts: Tensor, next_q: Tensor, chooser: Tensor) -> Tensor:
    """`chooser` picks the next action and `next_q` values it. They differ only in double DQN."""
    return returns + discounts * next_q.gather(1, chooser.argmax(1, keepdim=True)).squeeze(1)


def conservative_penalty(q: Tensor, actions: Tensor) -> Tensor:
    """Conservative Q-learning's term: a soft maximum of Q, less the Q of the action in the data."""
    return SOFTNESS * functional.cross_entropy(q / SOFTNESS, actions)


def prepare_torch(config: Config) -> torch.device:
    if config.device == "cuda" and not torch.cuda.is_available():
        raise UserError("device is cuda, but torch finds no CUDA device here")
    torch.set_num_threads(config.threads)
    # Idle units' moments decay into denormals, which are slow. NumPy 1 warns about flushing them
    # unless it has already looked at its types.
    np.finfo(np.float32), np.finfo(np.float64)
    torch.set_flush_denormal(True)
    torch.manual_seed(config.seed)
    return torch.device(config.device)


class DQN:
    def __init__(self, config: Config, start: Arrays | None = None) -> None:
        self._config = config
        self._device = prepare_torch(config)
        has_bfloat16 = config.device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._autocast = torch.autocast("cpu", torch.bfloat16, config.bfloat16 and has_bfloat16)
        network = QNetwork(Architecture(config))
        if start:
            network.load_arrays(start)
        network.convolutions.requires_grad_(not config.freeze_convolutions)
        self._online = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._averaged = copy.deepcopy(self._target)
        self._networks = {
            "online": self._online,
            "target": self._target,
            "averaged": self._averaged,
        }
        self._parameters = {name: list(net.parameters()) for name, net in self._networks.items()}
        self._optimiser = Optimiser(
            [p for p in self._parameters["online"] if p.requires_grad], config
        )
        mirrored = (
            ActionTable(config).mirrored() if config.mirror and not config.vector_size else None
        )
        self._mirrored = None if mirrored is None else np.array(mirrored)
        self._updates = 0

    def update(self, replay: Replay, rng: np.random.Generator) -> dict[str, float]:
        config = self._config
        slots = replay.draw_by_surprise(config.batch_size, config.surprise_exponent, rng)
        batch = replay.batch(slots, config.n_steps, config.gamma)
        if self._mirrored is not None:
            mirror_half(batch, self._mirrored, config.command_history)
        frames, states, actions, returns, discounts, next_frames, next_states, alternatives = (
            torch.from_numpy(array).to(self._device) for array in batch
        )
        if config.colour_jitter and config.frame_shape[2] == 3:
            frames = jitter_colours(frames, config.colour_jitter, rng)
        with torch.no_grad(), self._autocast:
            chooser = next_q = self._target(next_frames, next_states)
            if config.algorithm == "double_dqn":
                chooser = self._online(next_frames, next_states)
        targets = q_targets(returns, discounts, next_q, chooser)
        with self._autocast:
            every_q = self._online(frames, states)
        q = every_q.gather(1, actions[:, None]).squeeze(1)
        loss = functional.huber_loss(q, targets) * (not config.imitate)
        if config.conservative_weight:
            loss = loss + config.conservative_weight * conservative_penalty(every_q, actions)
        if config.alternatives_weight and config.guide_weight:
            loss = loss + config.alternatives_weight * alternatives_loss(every_q, alternatives)
        self._optimiser.minimise(loss)
        self._follow_online()
        predicted = q.detach().cpu().numpy()
        expected = targets.cpu().numpy() if config.surprise == "td_error" else batch.returns
        replay["surprise"][slots] = np.abs(expected - predicted)
        return {"loss": loss.item(), "mean_q": float(predicted.mean())}

    def weights(self) -> Arrays:
        return self._averaged.arrays()

    def get_state(self) -> Arrays:
        parts = {name: network.arrays() for name, network in self._networks.items()}
        return nest(parts | {"optimiser": self._optimiser.get_state()}) | {
            "updates": np.array([self._updates])
        }

    def set_state(self, state: Arrays) -> None:
        for name, network in self._networks.items():
            network.load_arrays(part_of(state, name))
        self._optimiser.set_state(part_of(state, "optimiser"))
        self._updates = int(state["updates"][0])

    @torch.no_grad()
    def _follow_online(self) -> None:
        online = self._parameters["online"]
        torch._foreach_lerp_(
            self._parameters["averaged"], online, 1 - self._config.weight_averaging
        )
        self._updates += 1
        if self._updates % self._config.target_update_interval == 0:
            torch._foreach_copy_(self._parameters["target"], online)
