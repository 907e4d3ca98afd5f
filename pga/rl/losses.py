"""The terms of PPO's objective."""

from typing import NamedTuple

import torch
from torch import Tensor

from pga.nets.policy import compute_log_probs, select_actions


class LossTerms(NamedTuple):
    """Means over a minibatch. The last two measure how far the policy has moved."""

    policy_loss: Tensor
    value_loss: Tensor
    entropy: Tensor
    barrier: Tensor  # cross-entropy from uniform; unlike entropy, it revives a collapsed action
    approx_kl: Tensor
    clip_fraction: Tensor


def compute_loss_terms(
    logits: Tensor,
    values: Tensor,
    actions: Tensor,
    old_log_probs: Tensor,
    advantages: Tensor,
    returns: Tensor,
    clip_range: float,
) -> LossTerms:
    """Return the terms for `logits` `[B, actions]`. The other tensors are `[B]`."""
    log_probs = compute_log_probs(logits)
    log_ratio = select_actions(log_probs, actions) - old_log_probs
    ratio = log_ratio.exp()
    objective = ratio * advantages
    with torch.no_grad():  # the clipped objective is constant wherever it is the smaller one
        clipped_ratio = ratio.clamp(1 - clip_range, 1 + clip_range)
        clipped_objective = clipped_ratio * advantages
        approx_kl = (ratio - log_ratio).mean() - 1
        clip_fraction = (ratio != clipped_ratio).mean(dtype=torch.float32)
    return LossTerms(
        policy_loss=-torch.where(
            objective <= clipped_objective, objective, clipped_objective
        ).mean(),
        value_loss=torch.nn.functional.mse_loss(values, returns),
        entropy=(log_probs.exp() * log_probs).sum() / -len(logits),
        barrier=log_probs.sum() / -logits.numel(),
        approx_kl=approx_kl,
        clip_fraction=clip_fraction,
    )
