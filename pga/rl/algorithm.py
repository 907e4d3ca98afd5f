"""The loop that every on-policy learner shares: collect a rollout, then update."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from pga.core.vector_env import VectorEnv
from pga.nets import Policy
from pga.nets.optimizers import Optimizer, create_optimizers
from pga.rl.capture import CaptureMode, GraphRecorder
from pga.rl.collector import Collector
from pga.rl.config import PPOConfig
from pga.rl.minibatches import Minibatch, iterate_minibatches
from pga.rl.modes import list_normalization_layers, set_acting_mode, update_running_statistics
from pga.rl.network import Network
from pga.rl.rollout import Rollout
from pga.utils.errors import PgaError

UPDATE = "the update"


class Algorithm(ABC):
    """Trains `policy` on its device, together with the other ranks if there is a process group.

    Subclass it, and name the class in `algorithm=`. Each annotated class attribute with a plain
    default, such as `weight: float = 0.1`, becomes a setting, such as `algorithm.weight`.

    Args:
        policy: The network to train.
        envs: The groups of environments that `Collector` steps in turn.
        horizon: The number of steps of each environment between updates.
        config: The `ppo.*` settings. This class uses only those of the optimisers.
        precision: The dtype in which the network computes.
        capture_mode: Whether inference and the update run as CUDA graphs.
        settings: Values for the class's own settings.

    Attributes:
        spaces: The fields of an observation, and the actions.
        modules: The result of `create_modules`.
        optimizers: The result of `create_optimizers`.
        progress_remaining: A scalar that falls from 1 to 0 over the run. Schedules are computed
            from this tensor, since a graph would freeze a Python number.
    """

    def __init__(
        self,
        policy: Policy,
        envs: Sequence[VectorEnv],
        horizon: int,
        config: PPOConfig = PPOConfig(),
        precision: torch.dtype = torch.float32,
        capture_mode: CaptureMode = "off",
        **settings: Any,
    ) -> None:
        vars(self).update(settings)
        self.policy = policy
        self.spaces = policy.spaces
        self.config = config
        self.network = Network(policy, precision)
        self.device = next(policy.parameters()).device
        self.progress_remaining = torch.ones((), device=self.device)
        self.modules = nn.ModuleDict(self.create_modules()).to(self.device)
        self.optimizers = self.create_optimizers()
        self.recorder = GraphRecorder(self.device, capture_mode)
        self.collector = Collector(self.network, envs, horizon, self.recorder)
        self.phase_seconds = self.collector.phase_seconds
        self._update = self.recorder.wrap(UPDATE, self._update_and_stack_metrics)
        self._normalization_layers = list_normalization_layers(policy)
        self._training_network: Any = (
            torch.compile(self.network, dynamic=False) if config.compile else self.network
        )

    @abstractmethod
    def update(self, rollout: Rollout) -> dict[str, Tensor]:
        """Learn from `rollout`, and return scalar metrics. It should not wait for the device."""

    def create_modules(self) -> dict[str, nn.Module]:
        """Return networks of the learner's own. They are trained and resumed with the policy."""
        return {}

    def create_optimizers(self) -> list[Optimizer | torch.optim.Optimizer]:
        """Return those that `step_optimizers` applies. One from `torch.optim` gets no schedule."""
        config, parameters = self.config, [*self.policy.parameters(), *self.modules.parameters()]
        matrices, rates = self.policy.hidden_matrices(), (config.lr, config.muon_lr)
        precision = self.network.precision
        return [
            *create_optimizers(
                config.optimizer, parameters, matrices, *rates, config.muon_decay, precision
            )
        ]

    def iterate_minibatches(
        self, rollout: Rollout, minibatch_count: int, **extra_fields: Tensor
    ) -> Iterator[Minibatch]:
        """Yield one shuffled epoch over `rollout` and the `extra_fields` `[T, N, ...]`."""
        return iterate_minibatches(self._training_network, rollout, minibatch_count, **extra_fields)

    def split_observations(self, observations: Tensor) -> dict[str, Tensor]:
        """Return the fields `[..., *shape]` of a rollout's flat `observations` `[..., size]`."""
        return self.network.split_observations(observations)

    def step_optimizers(self, loss: Tensor, max_grad_norm: float) -> Tensor:
        """Take one step down the gradient of `loss`, averaged over the ranks. Return its norm."""
        parameters = [weight for each in self.optimizers for weight in _list_parameters(each)]
        for parameter in parameters:
            parameter.grad = None
        loss.backward()
        if dist.is_initialized():
            _average_gradients([parameter for parameter in parameters if parameter.requires_grad])
        norm = nn.utils.clip_grad_norm_(parameters, max_grad_norm)
        for optimizer in self.optimizers:
            if isinstance(optimizer, Optimizer):
                optimizer.step(self.progress_remaining)
            else:
                optimizer.step()
        return norm

    def iterate(self, progress_remaining: float) -> dict[str, float]:
        """Collect one rollout and learn from it. Return the metrics under their tags."""
        set_acting_mode(self.policy)
        self.progress_remaining.fill_(progress_remaining)
        self.collector.collect()
        started = time.perf_counter()
        names, values = self._update()
        metrics = self.collector.record_episodes()  # while the device works
        prefix = "ppo/" if self.update.__module__ == "pga.rl.ppo" else "train/"
        for name, value in zip(names, values.tolist(), strict=True):
            metrics[name if "/" in name else prefix + name] = value
        self.phase_seconds["update"] += time.perf_counter() - started
        return metrics

    def state_dict(self) -> dict[str, Any]:
        """Return all that resuming needs, apart from the policy's weights and the envs' state."""
        optimizers = [optimizer.state_dict() for optimizer in self.optimizers]
        state = {"optimizers": optimizers, "modules": self.modules.state_dict()}
        return state | self.collector.get_state()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore a `state_dict` in place. The envs must have been restored already."""
        self.modules.load_state_dict(state.get("modules", {}))
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        for name, tensor in self.collector.get_state().items():
            tensor.copy_(state.get(name, tensor))  # before format 4, there were no episode totals
        self.collector.refresh_observations()

    def _update_and_stack_metrics(self) -> tuple[list[str], Tensor]:
        metrics = self.update(self.collector.rollout)
        update_running_statistics(self.network, self._normalization_layers, self.collector.rollout)
        return list(metrics), stack_metrics(metrics, self.device)


def stack_metrics(metrics: Mapping[str, Tensor | float], device: torch.device) -> Tensor:
    """Return scalars, which may be Python numbers, as a float32 tensor without a gradient."""
    for name, metric in metrics.items():
        if isinstance(metric, Tensor) and metric.numel() != 1:
            raise PgaError(f"the metric {name!r} must be a scalar, not {tuple(metric.shape)}")
    tensors = [
        metric.detach().float().reshape(())
        if isinstance(metric, Tensor)
        else torch.full((), float(metric), device=device)
        for metric in metrics.values()
    ]
    return torch.stack(tensors) if tensors else torch.zeros(0, device=device)


def _list_parameters(optimizer: Optimizer | torch.optim.Optimizer) -> list[nn.Parameter]:
    if isinstance(optimizer, Optimizer):
        return optimizer.parameters
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def _average_gradients(parameters: list[nn.Parameter]) -> None:
    """One collective for all of them, which NCCL can run inside a graph."""
    gradients = [
        torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        for parameter in parameters
    ]
    flat = torch.cat([gradient.flatten() for gradient in gradients]) / dist.get_world_size()
    dist.all_reduce(flat)
    averages = flat.split([gradient.numel() for gradient in gradients])
    for parameter, gradient, average in zip(parameters, gradients, averages, strict=True):
        parameter.grad = gradient.copy_(average.view_as(gradient))
