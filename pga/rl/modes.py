"""Keeps a policy the same function while it acts and while it learns.

A policy-gradient update compares the current probabilities with those that chose the actions. In
train mode, dropout and batch statistics would make them differ before any weight has changed.
"""

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.dropout import _DropoutNd

from pga.rl.minibatches import iterate_minibatches
from pga.rl.network import Network
from pga.rl.rollout import Rollout

STATISTICS_BATCH_SIZE = 4_096
DROPOUT_NOTE = "The policy's dropout is off, so that the update sees the probabilities that acted."


def has_dropout(policy: nn.Module) -> bool:
    return any(isinstance(module, _DropoutNd) and module.p for module in policy.modules())


def set_acting_mode(policy: nn.Module) -> None:
    """Put `policy` into eval mode, in a way that still lets gradients through on every device."""
    for module in policy.eval().modules():
        if isinstance(module, nn.RNNBase):  # cuDNN differentiates these only in train mode
            module.train().dropout = 0.0


def list_normalization_layers(policy: nn.Module) -> list[nn.Module]:
    """Return the layers that keep running statistics, such as batch normalisation."""
    return [
        module
        for module in policy.modules()
        if isinstance(module, _NormBase) and module.track_running_stats
    ]


@torch.no_grad()
def update_running_statistics(network: Network, layers: list[nn.Module], rollout: Rollout) -> None:
    """Show `layers` one batch of `rollout` in train mode, and average them over the ranks."""
    step_count = rollout.actions.numel()
    if not layers or step_count < 2:
        return
    minibatch = next(
        iterate_minibatches(network, rollout, max(1, step_count // STATISTICS_BATCH_SIZE))
    )
    for layer in layers:
        layer.train()
    try:
        _ = minibatch.outputs
    finally:
        for layer in layers:
            layer.eval()
    for layer in layers if dist.is_initialized() else ():
        for statistic in filter(torch.is_floating_point, layer.buffers()):
            dist.all_reduce(statistic.div_(dist.get_world_size()))
