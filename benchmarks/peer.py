"""Stable-Baselines3's PPO on our batched world, with every advantage that it can be given."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from pga.agent.agent import Agent
from pga.core.arrays import Array, Ints, Rows
from pga.core.protocols import Controller
from pga.core.vector_env import StepBuffers
from pga.core.world import Worlds
from pga.execution.runner import ControllerFactory
from pga.execution.tasks import SubtaskTasks
from pga.lang.program import Program
from pga.nets.policy import compute_log_probs, sample_actions, select_actions
from pga.runs.config import TrainConfig
from pga.training.trainer import Trainer

Encoder = Callable[[Array], Array]


class BatchedEnv(VecEnv):
    """The very tasks that we train on, with no Python loop over the worlds."""

    def __init__(self, tasks: SubtaskTasks, encode: Encoder) -> None:
        self.tasks, self.encode = tasks, encode
        self.buffers = StepBuffers.allocate(tasks)
        seen = self.reset()
        observations = spaces.Box(0, np.iinfo(seen.dtype).max, seen.shape[1:], seen.dtype.type)
        super().__init__(tasks.env_count, observations, spaces.Discrete(len(tasks.spaces.actions)))

    def reset(self) -> Array:
        return self.encode(self.tasks.observe(self.buffers.observations))

    def step_async(self, actions: Array) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        self.tasks.step(self.actions, self.buffers)
        observations, rewards, terminated, truncated, _, final_observations = self.buffers
        last = final_observations[truncated]
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        if len(last):
            for row, seen in zip(np.flatnonzero(truncated), self.encode(last), strict=True):
                infos[row] = {"terminal_observation": seen, "TimeLimit.truncated": True}
        return self.encode(observations), rewards.copy(), terminated | truncated, infos

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * self.num_envs

    set_attr = env_method = env_is_wrapped = close = get_attr  # type: ignore[assignment]


class SameNetwork(BasePolicy):
    """Our network, precision, optimisers and even our barrier term, as an SB3 policy."""

    def __init__(
        self, observations: Any, actions: Any, _: Any, trainer: Trainer, **__: Any
    ) -> None:
        super().__init__(observations, actions)
        self.network = trainer.algorithm.network
        self.optimizer = _Together(trainer.algorithm.optimizers)  # type: ignore[assignment]
        self.barrier = 0.0  # relative to the entropy's weight, the only one that SB3 has

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(observations).values()
        actions = sample_actions(logits, torch.rand(len(logits)))
        return actions, values, compute_log_probs(logits).gather(1, actions[:, None])[:, 0]

    def evaluate_actions(self, observations: Tensor, actions: Tensor) -> tuple[Tensor, ...]:
        logits, values = self.network(observations).values()
        log_probs = compute_log_probs(logits)
        bonus = self.barrier * log_probs.mean(1) - (log_probs.exp() * log_probs).sum(1)
        return values, select_actions(log_probs, actions), bonus

    def predict_values(self, observations: Tensor) -> Tensor:
        return self.network(observations)["values"]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation)[0]


class _Together:
    """Several optimisers as one. SB3 sets its rate to the share of the run that remains."""

    def __init__(self, optimizers: list[Any]) -> None:
        self.optimizers, self.param_groups = optimizers, [{"lr": 1.0}]

    def zero_grad(self) -> None:
        for optimizer in self.optimizers:
            for parameter in optimizer.parameters:
                parameter.grad = None

    def step(self) -> None:
        for optimizer in self.optimizers:
            optimizer.step(self.param_groups[0]["lr"])


class Peer:
    """Has `Trainer`'s face, so that one race can run either."""

    def __init__(
        self,
        config: TrainConfig,
        agent: Agent,
        programs: list[Program],
        stock: list[int] | None = None,
    ) -> None:
        """With `stock`, SB3's own `MlpPolicy` with those layers takes our network's place."""
        self.config, self.agent, ppo = config, agent, config.ppo
        self.ours = Trainer(config, agent, programs)
        self.total_steps, self.stock = self.ours.total_steps, stock
        self.remaining = 1.0
        self.model = PPO(
            ActorCriticPolicy if stock else SameNetwork,  # type: ignore[arg-type]
            BatchedEnv(self.ours.tasks[0], self.stock_features if stock else np.copy),
            learning_rate=lambda _: self.remaining * (ppo.lr if stock else 1),
            n_steps=config.rollout.horizon,
            batch_size=ppo.minibatch,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            vf_coef=ppo.value_weight,
            max_grad_norm=ppo.max_grad_norm,
            policy_kwargs={"net_arch": stock, "activation_fn": torch.nn.ReLU}
            if stock
            else {"trainer": self.ours},
            seed=config.seed,
            device="cpu",
        )
        _, self.callback = self.model._setup_learn(self.total_steps)

    def update(self) -> None:
        """The body of SB3's `learn`, with the same schedules as ours."""
        model, ppo = self.model, self.config.ppo
        self.remaining = self.ours.apply_schedule()
        model.ent_coef, barrier = ppo.get_bonus_weights(self.remaining)
        if isinstance(model.policy, SameNetwork):
            model.policy.barrier = barrier / model.ent_coef
        assert model.env is not None
        model.collect_rollouts(model.env, self.callback, model.rollout_buffer, model.n_steps)
        model.train()
        self.agent.steps += self.config.rollout.step_count

    def controller(self) -> Controller | ControllerFactory:
        return self if self.stock else self.agent.controller()

    @torch.no_grad()
    def act(self, worlds: Worlds, rows: Rows, goals: Ints, noise: Array) -> Ints:
        seen = torch.from_numpy(self.stock_features(worlds.observe(rows, goals)))
        logits = self.model.policy.get_distribution(seen).distribution.logits  # type: ignore[union-attr]
        return sample_actions(logits, torch.from_numpy(noise)).numpy()

    def stock_features(self, flat: Array) -> Array:
        """A plain MLP learns next to nothing from the absolute map, so it gets the view that our
        network makes for itself: centred on the agent, with far cells pooled onto the border."""
        fields, policy = (
            self.agent.environment.spaces.split(torch.from_numpy(flat)),
            self.agent.policy,
        )
        present = fields["map"].flatten(2).clamp(max=1).to(torch.uint8)
        view = policy.centre(present, fields["position"])  # type: ignore[operator]
        return torch.cat([view.clamp(max=1), fields["goal"].to(torch.uint8)], dim=1).numpy()
