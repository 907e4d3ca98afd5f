"""The experience of one rollout, in buffers that keep their shapes and addresses."""

from typing import NamedTuple

import torch
from torch import Tensor


class Rollout(NamedTuple):
    """T steps of N environments, on the learner's device.

    Attributes:
        observations: `[T + 1, N, size]`, in the env's `storage_dtype`.
        actions: `[T, N]`.
        logits: `[T, N, actions]`, from which those actions were sampled.
        log_probs: `[T, N]`, of those actions.
        values: `[T + 1, N]`, of `observations`.
        next_values: `[T, N]`, of the states that the actions led to. They differ from `values[1:]`
            where an episode was truncated, since its environment then shows the next episode.
        rewards: `[T, N]`.
        terminated: `[T, N]`.
        truncated: `[T, N]`.
        memories: `[T + 1, N, memory_size]`, before each step. The size is 0 without recurrence.
        memory_reset_mask: `[T + 1, N]`, true where the policy replaces that memory by zeros.
    """

    observations: Tensor
    actions: Tensor
    logits: Tensor
    log_probs: Tensor
    values: Tensor
    next_values: Tensor
    rewards: Tensor
    terminated: Tensor
    truncated: Tensor
    memories: Tensor
    memory_reset_mask: Tensor

    @staticmethod
    def allocate(
        horizon: int, observations: Tensor, action_count: int, memory_size: int
    ) -> Rollout:
        """Return zeroed buffers for `horizon` steps with `observations` like these, `[N, size]`."""
        env_count, size = observations.shape

        def zeros(length: int, dtype: torch.dtype, *shape: int) -> Tensor:
            return observations.new_zeros(length, env_count, *shape, dtype=dtype)

        return Rollout(
            observations=zeros(horizon + 1, observations.dtype, size),
            actions=zeros(horizon, torch.int64),
            # With the batch last in memory, as `compute_log_probs` prefers it.
            logits=observations.new_zeros(
                action_count, horizon, env_count, dtype=torch.float32
            ).permute(1, 2, 0),
            log_probs=zeros(horizon, torch.float32),
            values=zeros(horizon + 1, torch.float32),
            next_values=zeros(horizon, torch.float32),
            rewards=zeros(horizon, torch.float32),
            terminated=zeros(horizon, torch.bool),
            truncated=zeros(horizon, torch.bool),
            memories=zeros(horizon + 1, torch.float32, memory_size),
            memory_reset_mask=zeros(horizon + 1, torch.bool),
        )

    def select_envs(self, envs: slice) -> Rollout:
        """Return views of the buffers for a range of the environments."""
        return Rollout(*(buffer[:, envs] for buffer in self))
