"""A policy as the learner calls it."""

import torch
from torch import Tensor, nn

from pga.nets import Policy

type Outputs = dict[str, Tensor]


class Network(nn.Module):
    """Applies `policy` to flat observations in `precision`, and gives float32 outputs by name."""

    def __init__(self, policy: Policy, precision: torch.dtype) -> None:
        super().__init__()
        self.policy = policy
        self.precision = precision
        self.observation_dtype = getattr(torch, policy.spaces.dtype)

    def split_observations(self, observations: Tensor) -> dict[str, Tensor]:
        """Return the fields `[..., *shape]` of flat `observations` `[..., size]`."""
        return self.policy.spaces.split(observations.to(self.observation_dtype))

    def forward(self, observations: Tensor, *recurrent_inputs: Tensor) -> Outputs:
        """Return `logits`, `values`, a recurrent policy's `memory`, and any extra outputs.

        `recurrent_inputs` are the memory and its reset mask, for a `RecurrentPolicy`.
        """
        fields = self.split_observations(observations)
        if self.precision == torch.float32:
            outputs = self.policy(fields, *recurrent_inputs)
        else:
            with torch.autocast(observations.device.type, self.precision):
                outputs = self.policy(fields, *recurrent_inputs)
        names = ("logits", "values", "memory") if recurrent_inputs else ("logits", "values")
        extra_outputs = outputs[-1] if len(outputs) > len(names) else {}
        named = extra_outputs | dict(zip(names, outputs, strict=False))
        return {name: output.float() for name, output in named.items()}
