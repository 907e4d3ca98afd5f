"""Generalised advantage estimation."""

import torch
from torch import Tensor


def compute_gae(
    rewards: Tensor,
    values: Tensor,
    next_values: Tensor,
    terminated: Tensor,
    truncated: Tensor,
    gamma: float,
    gae_lambda: float,
) -> Tensor:
    """Return advantages `[T, N]` from tensors of that shape, as `Rollout` describes them.

    A truncated episode keeps the value of its final state, and a terminated one does not. Neither
    is credited with anything from the episode that follows it.
    """
    deltas = rewards + gamma * next_values * ~terminated - values
    trace_decay = gamma * gae_lambda * ~(terminated | truncated)
    advantages = [deltas[-1]]
    for step in reversed(range(len(deltas) - 1)):
        advantages.append(torch.addcmul(deltas[step], trace_decay[step], advantages[-1]))
    return torch.stack(advantages[::-1])
