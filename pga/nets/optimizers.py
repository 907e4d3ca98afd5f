"""Adam, RMSprop and Muon in a form that a CUDA graph can replay.

Unlike those of `torch.optim`, they take the schedule as a tensor on every device, allocate their
state at once, load a checkpoint from any device in place, and do not import torch's compiler,
which takes a second. Their state dicts have the layout of `torch.optim`.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Optimizer(ABC):
    """The state of each parameter, and one step on the gradients that the parameters hold.

    Args:
        parameters: The weights to train. One whose `grad` is None is left alone.
        learning_rate: The rate at the start of the schedule.
    """

    state_names: tuple[str, ...]  # each is a tensor of the parameter's shape, apart from "step"

    def __init__(self, parameters: Iterable[nn.Parameter], learning_rate: float) -> None:
        self.parameters = list(parameters)
        self.learning_rate = learning_rate
        self.state = [
            {
                name: parameter.new_zeros((), dtype=torch.float32)
                if name == "step"
                else torch.zeros_like(parameter)
                for name in self.state_names
            }
            for parameter in self.parameters
        ]

    @torch.no_grad()
    def step(self, rate_factor: Tensor | float = 1.0) -> None:
        """Take one step at `rate_factor` times the learning rate."""
        active = [
            (parameter, parameter.grad, *state.values())
            for parameter, state in zip(self.parameters, self.state, strict=True)
            if parameter.grad is not None
        ]
        if active:
            columns = map(list, zip(*active, strict=True))
            self._apply_gradients(self.learning_rate * rate_factor, *columns)

    def state_dict(self) -> dict[str, Any]:
        return {"state": dict(enumerate(self.state))}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for index, saved in state_dict["state"].items():
            for name, tensor in self.state[index].items():
                tensor.copy_(saved[name])

    @abstractmethod
    def _apply_gradients(self, rate: Tensor | float, *columns: list[Tensor]) -> None:
        """`columns` are the parameters, their gradients, and a list for each of `state_names`."""


class Adam(Optimizer):
    """torch's fused Adam. `beta2` is the decay of the squared gradients' average."""

    state_names = "exp_avg", "exp_avg_sq", "step"

    def __init__(
        self, parameters: Iterable[nn.Parameter], learning_rate: float, beta2: float = 0.99
    ) -> None:
        super().__init__(parameters, learning_rate)
        self.beta2 = beta2

    def _apply_gradients(self, rate: Tensor | float, *columns: list[Tensor]) -> None:
        parameters, gradients, averages, square_averages, steps = columns
        adam(
            parameters,
            gradients,
            averages,
            square_averages,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=self.beta2,
            lr=rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )


class RMSprop(Optimizer):
    """With the decay of 0.99 and the epsilon of 1e-5 that are usual for A2C."""

    state_names = ("square_avg",)

    def _apply_gradients(self, rate: Tensor | float, *columns: list[Tensor]) -> None:
        parameters, gradients, square_averages = columns
        torch._foreach_lerp_(square_averages, torch._foreach_mul(gradients, gradients), 0.01)
        denominators = torch._foreach_add(torch._foreach_sqrt(square_averages), 1e-5)
        torch._foreach_addcdiv_(parameters, torch._foreach_mul(gradients, -rate), denominators)


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised and scaled to the size of an Adam step.

    Args:
        parameters: Matrices. Those with the same smaller side are orthogonalised as one batch.
        learning_rate: The rate at the start of the schedule.
        weight_decay: Decoupled from the gradient, as in AdamW.
        dtype: The precision of the orthogonalisation.
    """

    state_names = ("momentum_buffer",)
    momentum = 0.9

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        learning_rate: float,
        weight_decay: float,
        dtype: torch.dtype,
    ) -> None:
        super().__init__(parameters, learning_rate)
        self.weight_decay = weight_decay
        self.dtype = dtype

    def _apply_gradients(self, rate: Tensor | float, *columns: list[Tensor]) -> None:
        parameters, gradients, momenta = columns
        torch._foreach_lerp_(momenta, gradients, 1 - self.momentum)
        updates = torch._foreach_lerp(gradients, momenta, self.momentum)
        by_width = defaultdict(list)
        for update in updates:
            tall = update if len(update) >= update.shape[1] else update.T
            by_width[tall.shape[1]].append(tall)
        for matrices in by_width.values():
            # Rows of zeros stay zero and change nothing else, so padding is exact.
            padded = nn.utils.rnn.pad_sequence(matrices, batch_first=True)
            results = orthogonalize(padded.to(self.dtype)).to(padded.dtype)
            unpadded = [result[: len(tall)] for result, tall in zip(results, matrices, strict=True)]
            torch._foreach_copy_(matrices, unpadded)
        torch._foreach_mul_(updates, [0.2 * math.sqrt(max(update.shape)) for update in updates])
        torch._foreach_add_(updates, parameters, alpha=self.weight_decay)
        torch._foreach_sub_(parameters, torch._foreach_mul(updates, rate))


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move the singular values of `matrices` `[K, rows, columns]` close to 1, for rows >= columns.

    It takes five steps of the quintic Newton-Schulz iteration of Jordan et al. (2024).
    """
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = matrices.mT @ matrices
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        matrices = torch.baddbmm(matrices, matrices, polynomial, beta=3.4445)
    return matrices


def create_optimizers(
    name: str,
    parameters: list[nn.Parameter],
    matrices: list[nn.Parameter],
    learning_rate: float,
    muon_rate: float,
    muon_decay: float,
    precision: torch.dtype,
) -> list[Optimizer]:
    """Return the optimisers of `name`. Muon trains `matrices`, and Adam the other `parameters`."""
    if name == "rmsprop":
        return [RMSprop(parameters, learning_rate)]
    matrix_ids = set(map(id, matrices)) if name == "muon" else set()
    others = (parameter for parameter in parameters if id(parameter) not in matrix_ids)
    optimizers: list[Optimizer] = [Adam(others, learning_rate)]
    return (
        [*optimizers, Muon(matrices, muon_rate, muon_decay, precision)]
        if matrix_ids
        else optimizers
    )
