"""What every learner with a network shares: its copies, its batches and its optimiser."""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn

from dqn_driver.agents.deep.augment import jitter_colours, mirror_half
from dqn_driver.agents.learner import Learner, nest, part_of
from dqn_driver.agents.networks import Network, arrays_of, load_arrays, tensors_of
from dqn_driver.agents.onnx_export import graph_to_ship
from dqn_driver.agents.optimiser import Optimiser
from dqn_driver.agents.replay import Batch, Replay
from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.agents.symmetry import Mirroring
from dqn_driver.core.errors import UserError
from dqn_driver.core.formats import Arrays
from dqn_driver.task.actions import ActionTable

# The averaged weights span at most one part in this many of the updates so far.
AVERAGED_PART = 6
# The guide has its full weight for this share of `guide_steps`, and keeps this much after them.
GUIDE_HOLDS, GUIDE_LEFT = 0.25, 0.05


def prepare_torch(settings: LearnerSettings) -> torch.device:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise UserError("device is cuda, but torch finds no CUDA device here")
    torch.set_num_threads(settings.threads)
    # Idle units' moments decay into denormals, which are slow. NumPy 1 warns about flushing them
    # unless it has already looked at its types.
    np.finfo(np.float32), np.finfo(np.float64)
    torch.set_flush_denormal(True)
    torch.manual_seed(settings.seed)
    return torch.device(settings.device)


def has_bfloat16() -> bool:
    return "avx512_bf16" in Path("/proc/cpuinfo").read_text()


class Networks(nn.Module):
    """The network that drives, and any part that only helps it to learn."""

    def __init__(self, policy: Network, critic: nn.Module) -> None:
        super().__init__()
        self.policy, self.critic = policy, critic


class DeepLearner(Learner):
    def __init__(
        self, settings: LearnerSettings, network: Network, optimiser: Optimiser, replay: Replay
    ) -> None:
        self.settings, self.replay, self.actions = settings, replay, ActionTable(settings)
        self.device, self._optimiser, self.updates = network.head.weight.device, optimiser, 0
        wanted = settings.bfloat16 and settings.device == "cpu" and not settings.vector_size
        self.autocast = torch.autocast("cpu", torch.bfloat16, wanted and has_bfloat16())
        self.online = Networks(network, self.make_critic(network).to(self.device))
        optimiser.add(self.online.critic)
        self._averaged, *self._snapshots = (
            copy.deepcopy(self.online).requires_grad_(False).eval()
            for _ in range(1 + settings.snapshots)
        )
        self._copies = {"online": self.online, "averaged": self._averaged}
        self._copies |= {f"target{i}": target for i, target in enumerate(self._snapshots)}
        self._tensors = {each: list(tensors_of(each).values()) for each in self._copies.values()}
        self.mirroring = Mirroring(settings, replay, self.actions)
        self._graph = graph_to_ship(self._averaged.policy)

    @classmethod
    def build(cls, settings: LearnerSettings, replay: Replay, start: Arrays | None) -> Learner:
        device, network = prepare_torch(settings), Network(settings)
        with torch.no_grad():
            cls.set_prior(settings, network.head)
        try:
            load_arrays(network, start or arrays_of(network))
        except (KeyError, RuntimeError) as error:
            raise UserError(f"{settings.policy} has other weights than {settings.model}") from error
        if settings.freeze_convolutions:  # a user's model may have frozen some of its own
            network.convolutions.requires_grad_(False)
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return cls(settings, network, Optimiser(network, settings), replay)

    @staticmethod
    def set_prior(settings: LearnerSettings, head: nn.Linear) -> None:
        """Changes what a new network's head starts out believing."""

    def make_critic(self, network: Network) -> nn.Module:
        return nn.Identity()

    def constrain(self) -> None:
        """Moves the weights back within any bounds, after each step of the optimiser."""

    @property
    def targets(self) -> list[Networks]:
        """The snapshots that have been filled so far."""
        return self._snapshots[: 1 + self.updates // self.settings.target_update_interval]

    @property
    def guide_share(self) -> float:
        """How much of its weight the guide still has."""
        settings = self.settings
        if not (settings.guide_weight and settings.guide_steps):
            return float(settings.guide_weight > 0)
        faded = self.replay.added / settings.guide_steps
        return float(np.interp(faded, [GUIDE_HOLDS, 1], [1, GUIDE_LEFT]))

    def draw(self, rng: np.random.Generator) -> Batch[Tensor]:
        settings = self.settings
        slots = self.replay.draw_by_priority(settings.batch_size, settings.surprise_exponent, rng)
        return self.augmented(slots, rng, settings.n_steps)

    def augmented(self, slots: np.ndarray, rng: np.random.Generator, n_steps: int) -> Batch[Tensor]:
        settings = self.settings
        arrays = self.replay.batch(slots, n_steps, settings.gamma)
        if self.mirroring.decide():
            mirror_half(arrays, self.actions, settings.command_history + settings.turns)
        batch = self.on_device(arrays)
        batch.frames = self.jittered(batch.frames, rng)
        return batch

    def jittered(self, frames: Tensor, rng: np.random.Generator) -> Tensor:
        spread = self.settings.colour_jitter
        return jitter_colours(frames, spread, rng) if spread and frames.shape[-1] == 3 else frames

    def on_device(self, batch: Batch[np.ndarray]) -> Batch[Tensor]:
        return Batch(*map(self.tensor, vars(batch).values()))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def error(self, predicted: Tensor, target: Tensor) -> Tensor:
        """The loss of each value. Both kinds agree for small errors."""
        if self.settings.loss == "squared":
            return 0.5 * (predicted - target) ** 2
        return functional.huber_loss(predicted, target.expand_as(predicted), reduction="none")

    def label_loss(self, values: Tensor, labels: Tensor) -> Tensor | float:
        """Pulls the gaps between actions' values towards the gaps between their guide rewards."""
        if not (weight := self.settings.alternatives_weight * self.guide_share):
            return 0.0
        gaps = values - labels
        spread = self.error(gaps, gaps.mean(dim=-1, keepdim=True)).mean()
        return weight * spread

    def set_priorities(self, batch: Batch[Tensor], predicted: Tensor, target: Tensor) -> None:
        expected = target if self.settings.surprise == "td_error" else batch.returns
        self.replay["priority"][batch.slots.cpu().numpy()] = (
            (expected - predicted.detach()).abs().cpu().numpy()
        )

    def descend(self, loss: Tensor) -> None:
        """One step of the optimiser, which the averaged weights and the target then follow."""
        settings = self.settings
        self._optimiser.minimise(loss)
        self.constrain()
        self.updates += 1
        copies, since = divmod(self.updates, settings.target_update_interval)
        recent = self.updates / (self.updates + AVERAGED_PART)
        self._follow(self._averaged, min(settings.weight_averaging, recent))
        if settings.target_rate or since == 0:
            target = self._snapshots[copies % len(self._snapshots)]
            self._follow(target, 1 - settings.target_rate if settings.target_rate else 0.0)

    def _follow(self, follower: Networks, decay: float) -> None:
        get_ema_multi_avg_fn(decay)(self._tensors[follower], self._tensors[self.online], None)

    def weights(self) -> Arrays:
        return self.shipped(self._averaged)

    def shipped(self, networks: Networks) -> Arrays:
        return arrays_of(networks.policy) | self._graph

    def get_state(self) -> Arrays:
        parts = {name: arrays_of(model) for name, model in self._copies.items()}
        parts["optimiser"] = self._optimiser.get_state()
        counters = {"updates": [self.updates], "mirroring": self.mirroring.verdict}
        return nest(parts) | {name: np.array(numbers) for name, numbers in counters.items()}

    def set_state(self, state: Arrays) -> None:
        for name, model in self._copies.items():
            load_arrays(model, part_of(state, name))
        self._optimiser.set_state(part_of(state, "optimiser"))
        self.updates = int(state["updates"][0])
        if "mirroring" in state:
            self.mirroring.verdict = state["mirroring"].tolist()
