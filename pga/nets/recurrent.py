"""Policies with memory."""

from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor

from pga.core.arrays import Spaces
from pga.nets.policy import Policy

Observation = dict[str, Tensor]


class RecurrentPolicy(Policy):
    """Its memory is a float32 vector for each world, which is zero when an episode starts."""

    def __init__(self, spaces: Spaces, memory_size: int) -> None:
        super().__init__(spaces)
        self.memory_size = memory_size

    def blank_memory(self, count: int) -> Tensor:
        return torch.zeros(count, self.memory_size, device=next(self.parameters()).device)

    @abstractmethod
    def forward(  # type: ignore[override]
        self, observation: Observation, memory: Tensor, starts: Tensor
    ) -> tuple[Any, ...]:
        """Runs T steps of B worlds, from `memory` `[B, memory_size]`.

        The fields are `[B, T, *shape]`, and `starts` `[B, T]` marks the first step of each episode.
        Gives logits `[B, T, actions]`, values `[B, T]` and the memory after the last step, and
        optionally a dict of extra outputs `[B, T, ...]`.
        """


class SteppedPolicy(RecurrentPolicy):
    """A recurrent policy that only has to say what one step does."""

    @abstractmethod
    def step(self, observation: Observation, memory: Tensor) -> tuple[Any, ...]:
        """From fields `[B, *shape]`: logits `[B, actions]`, values `[B]` and the new memory."""

    def forward(  # type: ignore[override]
        self, observation: Observation, memory: Tensor, starts: Tensor
    ) -> tuple[Any, ...]:
        outputs = []
        for t, starting in enumerate(starts.unbind(1)):
            fields = {name: field[:, t] for name, field in observation.items()}
            logits, values, memory, *extra = self.step(fields, memory * ~starting[:, None])
            outputs.append({"logits": logits, "values": values} | (extra[0] if extra else {}))
        stacked = {name: torch.stack([step[name] for step in outputs], 1) for name in outputs[0]}
        return stacked.pop("logits"), stacked.pop("values"), memory, stacked
