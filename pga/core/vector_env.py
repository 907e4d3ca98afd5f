"""The learner's only view of a task: N environments that step together into fixed buffers."""

from typing import NamedTuple, Protocol

import numpy as np

from pga.core.arrays import Array, Bools, Floats, Ints, Spaces


class StepBuffers(NamedTuple):
    """The caller's arrays, into which one step of N environments writes its results.

    Attributes:
        observations: `[N, size]`. Where an episode ended, the first of the next episode.
        rewards: `[N]`.
        terminated: `[N]`. The episode ended, and its final state has no value.
        truncated: `[N]`. The episode timed out, so its final state still has a value.
        memory_reset_mask: `[N]`. A recurrent policy's memory is zero before `observations`.
        final_observations: `[N, size]`. Defined only in the rows that are `truncated`.
    """

    observations: Array
    rewards: Floats
    terminated: Bools
    truncated: Bools
    memory_reset_mask: Bools
    final_observations: Array

    @staticmethod
    def allocate(env: VectorEnv) -> StepBuffers:
        """Return buffers of the shapes and types that `env` writes."""
        observations, final_observations = np.zeros(
            (2, env.env_count, env.spaces.size), env.storage_dtype
        )
        terminated, truncated, memory_reset_mask = np.zeros((3, env.env_count), bool)
        rewards = np.zeros(env.env_count, np.float32)
        return StepBuffers(
            observations, rewards, terminated, truncated, memory_reset_mask, final_observations
        )


class VectorEnv(Protocol):
    """N environments, each of which starts its next episode in the step that ends one.

    Attributes:
        spaces: The layout of an observation, and the actions.
        env_count: N.
        storage_dtype: The type of the observation buffers. It holds every value that can occur,
            and may be narrower than `spaces.dtype`, which is what networks get.
    """

    spaces: Spaces
    env_count: int
    storage_dtype: str

    def observe(self, out: Array) -> object:
        """Write the current observations into `out` `[N, spaces.size]`."""

    def step(self, actions: Ints, out: StepBuffers) -> None:
        """Apply `actions` `[N]`, and write the results into `out`."""
