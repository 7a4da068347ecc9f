"""AdamW through torch's functional form. Its optimiser classes take over a second to import."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from dqn_driver.config.learning import LearnerSettings
from dqn_driver.payload import Arrays


class Optimiser:
    def __init__(self, parameters: list[Tensor], settings: LearnerSettings) -> None:
        self._parameters = parameters
        self._settings = settings
        self._state = {
            "mean": [torch.zeros_like(parameter) for parameter in parameters],
            "square": [torch.zeros_like(parameter) for parameter in parameters],
            "step": [torch.zeros((), device=parameter.device) for parameter in parameters],
        }

    def minimise(self, loss: Tensor) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        with torch.no_grad():
            adamw(
                self._parameters,
                gradients,
                self._state["mean"],
                self._state["square"],
                [],
                self._state["step"],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self._settings.learning_rate,
                weight_decay=self._settings.weight_decay,
                eps=1e-6,
                maximize=False,
            )

    def get_state(self) -> Arrays:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}

    def set_state(self, state: Arrays) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(state[name]).reshape(tensor.shape))

    def _tensors(self) -> dict[str, Tensor]:
        return {f"{kind}.{i}": t for kind, row in self._state.items() for i, t in enumerate(row)}
