"""What every learner with a network shares: its copies, its batches and its optimiser."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dqn_driver.config import Config
from dqn_driver.errors import UserError
from dqn_driver.learners.augment import jitter_colours, mirror_half
from dqn_driver.learners.interface import nest, part_of
from dqn_driver.learners.network import QNetwork, arrays_of, load_arrays
from dqn_driver.learners.optimiser import Optimiser
from dqn_driver.learning.replay import Batch, Replay
from dqn_driver.payload import Arrays
from dqn_driver.policy.architecture import Architecture
from dqn_driver.task.controls import ActionTable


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


class Model(nn.Module):
    """The network that drives, and any part that only helps it to learn."""

    def __init__(self, policy: QNetwork, critic: nn.Module) -> None:
        super().__init__()
        self.policy, self.critic = policy, critic


class DeepLearner:
    def __init__(self, config: Config, start: Arrays | None = None) -> None:
        self.config, self.actions = config, ActionTable(config)
        self.device = prepare_torch(config)
        has_bfloat16 = config.device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        wanted = config.bfloat16 and has_bfloat16 and not config.vector_size
        self.autocast = torch.autocast("cpu", torch.bfloat16, wanted)
        policy = QNetwork(Architecture(config))
        with torch.no_grad():
            self.set_prior(policy.head)
        if start:
            load_arrays(policy, start)
        policy.convolutions.requires_grad_(not config.freeze_convolutions)
        self.online = Model(policy, self.make_critic(policy.architecture))
        self.online.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._averaged, *self._snapshots = (
            copy.deepcopy(self.online).requires_grad_(False) for _ in range(1 + config.snapshots)
        )
        self._models = {"online": self.online, "averaged": self._averaged}
        self._models |= {f"target{i}": model for i, model in enumerate(self._snapshots)}
        self._parameters: dict[Model, list[Tensor]] = {
            model: list(model.parameters()) for model in self._models.values()
        }
        trained = [p for p in self._parameters[self.online] if p.requires_grad]
        self._optimiser = Optimiser(trained, config)
        mirrored = self.actions.mirrored() if config.mirror and not config.vector_size else None
        self._mirrored = None if mirrored is None else np.array(mirrored)
        self._updates = 0

    def set_prior(self, head: nn.Linear) -> None:
        """Changes what a new network's head starts out believing."""

    def make_critic(self, architecture: Architecture) -> nn.Module:
        return nn.Identity()

    @property
    def targets(self) -> list[Model]:
        """The snapshots that have been filled so far."""
        return self._snapshots[: 1 + self._updates // self.config.target_update_interval]

    def draw(self, replay: Replay, rng: np.random.Generator) -> Batch[Tensor]:
        config = self.config
        slots = replay.draw_by_surprise(config.batch_size, config.surprise_exponent, rng)
        return self.augmented(replay, slots, rng)

    def augmented(
        self, replay: Replay, slots: np.ndarray, rng: np.random.Generator
    ) -> Batch[Tensor]:
        config = self.config
        arrays = replay.batch(slots, config.n_steps, config.gamma)
        if self._mirrored is not None:
            mirror_half(arrays, self._mirrored, config.command_history)
        batch = self.on_device(arrays)
        if config.colour_jitter and config.frame_shape[2] == 3:
            batch.frames = jitter_colours(batch.frames, config.colour_jitter, rng)
        return batch

    def on_device(self, batch: Batch[np.ndarray]) -> Batch[Tensor]:
        return Batch(*map(self.tensor, vars(batch).values()))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def error(self, predicted: Tensor, target: Tensor) -> Tensor:
        """The loss of each value. Both kinds agree for small errors."""
        if self.config.loss == "squared":
            return 0.5 * (predicted - target) ** 2
        return functional.huber_loss(predicted, target.expand_as(predicted), reduction="none")

    def guide_loss(self, values: Tensor, alternatives: Tensor) -> Tensor | float:
        """Pulls the gaps between actions' values towards the gaps between their guide rewards."""
        if not (self.config.alternatives_weight and self.config.guide_weight):
            return 0.0
        gaps = values - alternatives
        spread = self.error(gaps, gaps.mean(dim=-1, keepdim=True)).mean()
        return self.config.alternatives_weight * spread

    def note_surprise(
        self, replay: Replay, batch: Batch[Tensor], predicted: Tensor, target: Tensor
    ) -> None:
        expected = target if self.config.surprise == "td_error" else batch.returns
        replay["surprise"][batch.slots.cpu().numpy()] = (
            (expected - predicted.detach()).abs().cpu().numpy()
        )

    def descend(self, loss: Tensor) -> None:
        """One step of the optimiser, which the averaged weights and the target then follow."""
        config, online = self.config, self._parameters[self.online]
        self._optimiser.minimise(loss)
        self._updates += 1
        copies, since = divmod(self._updates, config.target_update_interval)
        target = self._parameters[self._snapshots[copies % len(self._snapshots)]]
        with torch.no_grad():
            averaged = self._parameters[self._averaged]
            torch._foreach_lerp_(averaged, online, 1 - config.weight_averaging)
            if config.target_rate:
                torch._foreach_lerp_(target, online, config.target_rate)
            elif since == 0:
                torch._foreach_copy_(target, online)

    def weights(self) -> Arrays:
        return arrays_of(self._averaged.policy)

    def get_state(self) -> Arrays:
        parts = {name: arrays_of(model) for name, model in self._models.items()}
        parts["optimiser"] = self._optimiser.get_state()
        return nest(parts) | {"updates": np.array([self._updates])}

    def set_state(self, state: Arrays) -> None:
        for name, model in self._models.items():
            load_arrays(model, part_of(state, name))
        self._optimiser.set_state(part_of(state, "optimiser"))
        self._updates = int(state["updates"][0])
