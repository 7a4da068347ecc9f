"""Optimisers in torch's functional form. Its classes load its compiler: 1.4 s and 78 MB a run."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adadelta import adadelta
from torch.optim.adamw import adamw
from torch.optim.rmsprop import rmsprop

from dqn_driver.agents.settings import DeepSettings
from dqn_driver.core.formats import Arrays

# The size of Adadelta's first steps at a rate of 1, where the others' steps are about the rate.
ADADELTA_STEP = 1e-3


class Optimiser:
    def __init__(self, module: nn.Module, settings: DeepSettings) -> None:
        self._settings = settings
        self._parameters: list[Tensor] = []
        self._state: dict[str, list[Tensor]] = {"mean": [], "square": [], "step": []}
        self.add(module)

    def add(self, module: nn.Module) -> None:
        """Trains this too."""
        for parameter in (p for p in module.parameters() if p.requires_grad):
            self._parameters.append(parameter)
            for kind, row in self._state.items():
                row.append(
                    parameter.new_zeros(()) if kind == "step" else torch.zeros_like(parameter)
                )

    def minimise(self, loss: Tensor, share_of_rate: float = 1.0) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        # A user's model may well hold weights that play no part.
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        with torch.no_grad():
            self._step(self._parameters, gradients, share_of_rate * self._settings.learning_rate)

    def _step(self, parameters: list[Tensor], gradients: list[Tensor], rate: float) -> None:
        kind = self._settings.optimiser
        mean, square, step = self._state.values()
        common: dict[str, Any] = {"lr": rate, "eps": 1e-6, "maximize": False}
        if kind == "adam":
            adamw(
                parameters, gradients, mean, square, [], step, fused=True, amsgrad=False,
                beta1=0.9, beta2=0.999, weight_decay=self._settings.weight_decay, **common,
            )  # fmt: skip
            return
        # The others' own weight decay goes through the gradient, which would swamp it.
        shrink = rate * self._settings.weight_decay * (ADADELTA_STEP if kind == "adadelta" else 1)
        for parameter in parameters:
            parameter.mul_(1 - shrink)
        common |= {"weight_decay": 0.0, "foreach": True}
        if kind == "adadelta":
            adadelta(parameters, gradients, square, mean, step, rho=0.95, **common)
        else:
            rmsprop(
                parameters, gradients, square, mean, [], step,
                alpha=0.95, momentum=0.0, centered=kind == "centred_rmsprop", **common,
            )  # fmt: skip

    def get_state(self) -> Arrays:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}

    def set_state(self, state: Arrays) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(state[name]).reshape(tensor.shape))

    def _tensors(self) -> dict[str, Tensor]:
        return {f"{kind}.{i}": t for kind, row in self._state.items() for i, t in enumerate(row)}
