"""Splits a rollout into minibatches, with no wait for the device."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

import torch
from torch import Tensor

from pga.rl.network import Network, Outputs
from pga.rl.rollout import Rollout


class Minibatch:
    """B steps of a rollout. Each field is an attribute `[B, ...]`, gathered on first use.

    The fields are `actions`, `rewards`, `terminated`, `truncated`, `old_logits`, `old_log_probs`,
    `old_values`, `next_values`, the properties below, and those given to `iterate_minibatches`.
    For a recurrent policy, the B steps are whole sequences end to end.
    """

    def __init__(
        self,
        network: Network,
        rollout: Rollout,
        fields: Mapping[str, Tensor],
        select: Callable[[Tensor], Tensor],
        memory: Tensor | None = None,
    ) -> None:
        self._network = network
        self._rollout = rollout
        self._fields = fields
        self._select = select
        self._memory = memory

    @cached_property
    def outputs(self) -> Outputs:
        """The policy's current `logits` `[B, actions]`, `values` `[B]` and any extra outputs."""
        if self._memory is None:
            return self._network(self._flat_observations)
        shape = -1, len(self._rollout.actions)
        reset_mask = self._select(self._rollout.memory_reset_mask[:-1]).unflatten(0, shape)
        sequences = self._flat_observations.unflatten(0, shape)
        outputs = self._network(sequences, self._memory.clone(), reset_mask)
        return {name: value.flatten(0, 1) for name, value in outputs.items() if name != "memory"}

    @cached_property
    def observations(self) -> dict[str, Tensor]:
        """The fields of the observations, each `[B, *shape]`."""
        return self._network.split_observations(self._flat_observations)

    @cached_property
    def next_observations(self) -> dict[str, Tensor]:
        """Those after the actions. Where an episode ended, they are the next episode's first."""
        return self._network.split_observations(self._select(self._rollout.observations[1:]))

    @cached_property
    def _flat_observations(self) -> Tensor:
        return self._select(self._rollout.observations[:-1])

    def __getattr__(self, name: str) -> Tensor:
        if hasattr(Minibatch, name):  # the property raised AttributeError, which this would hide
            return getattr(Minibatch, name).func(self)
        if name not in self._fields:
            known = ", ".join(["observations", "next_observations", "outputs", *self._fields])
            raise AttributeError(f"a minibatch has no field {name!r}, only {known}")
        setattr(self, name, field := self._select(self._fields[name]))
        return field


def iterate_minibatches(
    network: Network, rollout: Rollout, minibatch_count: int, **extra_fields: Tensor
) -> Iterator[Minibatch]:
    """Yield one epoch over the fields of `rollout` and the `extra_fields` `[T, N, ...]`."""
    horizon, env_count = rollout.actions.shape
    names = "actions", "rewards", "terminated", "truncated", "next_values"
    fields = {name: getattr(rollout, name) for name in names}
    for name in "logits", "log_probs", "values":
        fields[f"old_{name}"] = getattr(rollout, name)[:horizon]
    create_minibatch = partial(Minibatch, network, rollout, fields | extra_fields)
    if not rollout.memories.shape[-1]:
        order = torch.randperm(horizon * env_count, device=rollout.actions.device)
        for indices in order.tensor_split(min(minibatch_count, len(order))):
            yield create_minibatch(partial(_select_steps, indices))
        return
    # Environments are alike, so their order is random already. Neighbours stay together, as an env
    # may give them work in common.
    minibatch_count = min(minibatch_count, env_count)
    for index in range(minibatch_count):
        envs = slice(*(env_count * end // minibatch_count for end in (index, index + 1)))
        yield create_minibatch(partial(_select_sequences, envs), rollout.memories[0, envs])


def _select_steps(indices: Tensor, field: Tensor) -> Tensor:
    return field.flatten(0, 1).index_select(0, indices)


def _select_sequences(envs: slice, field: Tensor) -> Tensor:
    return field[:, envs].transpose(0, 1).flatten(0, 1)
