"""Fills a rollout. The environments are on the host, and the network is on any device."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pga.core.arrays import Array
from pga.core.vector_env import StepBuffers, VectorEnv
from pga.nets import RecurrentPolicy
from pga.nets.policy import compute_log_probs, sample_actions
from pga.rl.capture import GraphRecorder
from pga.rl.episode_statistics import EpisodeStatistics
from pga.rl.network import Network
from pga.rl.rollout import Rollout
from pga.utils.devices import get_stream_module, use_stream

INFERENCE = "inference"


class Collector:
    """Steps groups of environments in turn, so that a GPU serves one while the cores step another.

    Args:
        network: Chooses the actions.
        envs: The groups. They are consecutive ranges of the rollout's environments.
        horizon: The number of steps of each environment in a rollout.
        recorder: Captures each group's inference at each step as one graph.

    Attributes:
        rollout: What `collect` fills.
        phase_seconds: The time spent so far in `env`, and in `inference` or waiting for it.
    """

    def __init__(
        self, network: Network, envs: Sequence[VectorEnv], horizon: int, recorder: GraphRecorder
    ) -> None:
        self.network = network
        self.horizon = horizon
        self.device = device = recorder.device
        self.phase_seconds = defaultdict[str, float](float)
        ends = np.cumsum([env.env_count for env in envs]).tolist()
        # The values of final observations are computed in batches of this fixed size.
        final_count, size = max(1, ends[-1] // 8), envs[0].spaces.size
        dtype = getattr(torch, envs[0].storage_dtype)
        policy = network.policy
        memory_size = policy.memory_size if isinstance(policy, RecurrentPolicy) else 0
        self._final_observations = torch.zeros(final_count, size, dtype=dtype, device=device)
        self._final_memories = torch.zeros(final_count, memory_size, device=device)
        self._compute_final_values = recorder.wrap(INFERENCE, self._evaluate_final_observations)
        self._launch_completion = recorder.wrap(INFERENCE, self._complete_steps)

        example = self._final_observations[:1].expand(ends[-1], -1)
        self.rollout = Rollout.allocate(horizon, example, len(envs[0].spaces.actions), memory_size)
        self._noise = torch.zeros_like(self.rollout.log_probs)
        self._host = self.rollout if device.type == "cpu" else _allocate_staging(self.rollout)
        self._host.memory_reset_mask[-1] = True
        self._statistics = EpisodeStatistics(ends[-1])
        self._groups = [
            _Group(self, env, slice(end - env.env_count, end), recorder)
            for env, end in zip(envs, ends, strict=True)
        ]
        self.refresh_observations()

    def refresh_observations(self) -> None:
        """Read the environments again. Call it after any change to them between rollouts."""
        for group in self._groups:
            group.env.observe(group.host.observations[-1].numpy())

    @torch.no_grad()
    def collect(self) -> Rollout:
        """Take `horizon` steps. The result is complete in the order of the current stream."""
        rollout, host, groups = self.rollout, self._host, self._groups
        started, env_seconds = time.perf_counter(), 0.0
        for carried in host.observations, host.memory_reset_mask, rollout.memories:
            carried[0] = carried[-1]
        self._noise.uniform_()
        stream = get_stream_module(self.device).current_stream(self.device)
        for group in groups:
            group.stream.wait_stream(stream)
            group.launch_inference(0)

        final_observations = []
        for step in range(self.horizon):
            for group in groups:
                group.actions_ready.synchronize()
                env_started = time.perf_counter()
                out = group.step_env(step)
                env_seconds += time.perf_counter() - env_started
                group.launch_inference(step + 1)
                final_observations.append(out.final_observations[out.truncated])

        self._launch_completion()
        for group in groups:
            stream.wait_stream(group.stream)
        self._bootstrap(np.concatenate(final_observations))
        self.phase_seconds["env"] += env_seconds
        self.phase_seconds[INFERENCE] += time.perf_counter() - started - env_seconds
        return rollout

    def get_state(self) -> dict[str, Tensor]:
        """Return what carries over to the next rollout. Writing to these tensors restores it."""
        state = {"memory": self.rollout.memories[-1], "starts": self._host.memory_reset_mask[-1]}
        totals = {"episode_totals": torch.from_numpy(self._statistics.totals)}
        return totals | (state if is_recurrent(self.network) else {})

    def record_episodes(self) -> dict[str, float]:
        """Return the mean return and length of the episodes that ended in the latest rollout."""
        ended = self._host.terminated.numpy() | self._host.truncated.numpy()
        return self._statistics.record_rollout(self._host.rewards.numpy(), ended)

    def _complete_steps(self) -> None:
        """Upload what the host has of each step, and compute what did not have to delay one."""
        rollout = self.rollout
        for name in "actions", "rewards", "terminated", "truncated":
            getattr(rollout, name).copy_(getattr(self._host, name), non_blocking=True)
        log_probs = compute_log_probs(rollout.logits.flatten(0, 1))
        torch.gather(log_probs, 1, rollout.actions.view(-1, 1), out=rollout.log_probs.view(-1, 1))

    def _bootstrap(self, final_observations: Array) -> None:
        """Fill `next_values`, given the observations at each true entry of `truncated`."""
        rollout, batch_size = self.rollout, len(self._final_observations)
        rollout.next_values.copy_(rollout.values[1:])
        indices, values = np.flatnonzero(self._host.truncated.numpy()), []
        for start in range(0, len(indices), batch_size):
            batch = np.arange(start, start + batch_size) % len(indices)
            self._final_observations.copy_(torch.from_numpy(final_observations[batch]))
            if is_recurrent(self.network):
                memory_indices = torch.from_numpy(indices[batch]).to(self.device)
                self._final_memories.copy_(rollout.memories[1:].flatten(0, 1)[memory_indices])
            values.append(self._compute_final_values().clone())
        if values:
            rollout.next_values.masked_scatter_(rollout.truncated, torch.cat(values))

    def _evaluate_final_observations(self) -> Tensor:
        no_resets = torch.zeros(len(self._final_memories), dtype=torch.bool, device=self.device)
        return run_step(self.network, self._final_observations, self._final_memories, no_resets)[1]


class _Group:
    """One `VectorEnv`, with its own stream and its columns of the collector's buffers."""

    def __init__(
        self, collector: Collector, env: VectorEnv, envs: slice, recorder: GraphRecorder
    ) -> None:
        streams = get_stream_module(collector.device)
        self.env = env
        self.network = collector.network
        self.rollout = collector.rollout.select_envs(envs)
        self.host = host = collector._host.select_envs(envs)
        self.noise = collector._noise[:, envs]
        self.stream = streams.Stream()
        self.actions_ready = streams.Event()
        self._inference = [
            recorder.wrap(INFERENCE, partial(self._infer, step), concurrent=True)
            for step in range(collector.horizon + 1)
        ]
        self._actions = host.actions.numpy()
        signals = host.observations[1:], host.rewards, host.terminated, host.truncated
        final_observations = np.empty((env.env_count, env.spaces.size), env.storage_dtype)
        self._step_buffers = [
            StepBuffers._make([*(buffer.numpy() for buffer in buffers), final_observations])
            for buffers in zip(*signals, host.memory_reset_mask[1:], strict=True)
        ]

    def launch_inference(self, step: int) -> None:
        with use_stream(self.stream):
            self._inference[step]()
            self.actions_ready.record(self.stream)

    def step_env(self, step: int) -> StepBuffers:
        self.env.step(self._actions[step], self._step_buffers[step])
        return self._step_buffers[step]

    def _infer(self, step: int) -> None:
        """Upload, run the network, sample and download. After the last step, only values count."""
        rollout, host = self.rollout, self.host
        observations = rollout.observations[step].copy_(host.observations[step], non_blocking=True)
        reset_mask = rollout.memory_reset_mask[step]
        if is_recurrent(self.network):
            reset_mask.copy_(host.memory_reset_mask[step], non_blocking=True)
        logits, values, memory = run_step(
            self.network, observations, rollout.memories[step], reset_mask
        )
        rollout.values[step] = values
        if step < len(rollout.actions):
            rollout.logits[step], rollout.memories[step + 1] = logits, memory
            host.actions[step].copy_(sample_actions(logits, self.noise[step]), non_blocking=True)


def is_recurrent(network: Network) -> bool:
    return isinstance(network.policy, RecurrentPolicy)


def run_step(
    network: Network, observations: Tensor, memory: Tensor, reset_mask: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the logits `[N, actions]`, values `[N]` and new memory for one step."""
    if not is_recurrent(network):
        outputs = network(observations)
        return outputs["logits"], outputs["values"], memory
    # A copy, since the buffer must survive a policy that updates its memory in place.
    outputs = network(observations[:, None], memory.clone(), reset_mask[:, None])
    return outputs["logits"][:, 0], outputs["values"][:, 0], outputs["memory"]


def _allocate_staging(rollout: Rollout) -> Rollout:
    """Return pinned host buffers like `rollout`, where all steps share one for observations."""

    def allocate(buffer: Tensor) -> Tensor:
        return torch.zeros(buffer.shape, dtype=buffer.dtype, pin_memory=buffer.is_cuda)

    transferred = "actions", "rewards", "terminated", "truncated", "memory_reset_mask"
    return rollout._replace(
        observations=allocate(rollout.observations[0]).expand_as(rollout.observations),
        **{name: allocate(getattr(rollout, name)) for name in transferred},
    )
