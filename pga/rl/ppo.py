"""Proximal policy optimisation, and A2C as its special case."""

import torch
from torch import Tensor

from pga.rl.advantages import compute_gae
from pga.rl.algorithm import Algorithm, stack_metrics
from pga.rl.losses import compute_loss_terms
from pga.rl.minibatches import Minibatch
from pga.rl.rollout import Rollout


class PPO(Algorithm):
    """PPO with the settings in `self.config`. The parameters are those of `Algorithm`.

    Override `compute_loss` to change the objective, or `compute_rewards` to change the rewards.
    """

    def update(self, rollout: Rollout) -> dict[str, Tensor]:
        config, values = self.config, rollout.values[:-1]
        rewards, reward_metrics = self.compute_rewards(rollout)
        rewards = rewards.detach()
        advantages = compute_gae(
            rewards,
            values,
            rollout.next_values,
            rollout.terminated,
            rollout.truncated,
            config.gamma,
            config.gae_lambda,
        )
        returns = advantages + values
        advantage_std, advantage_mean = torch.std_mean(advantages)
        explained_variance = 1 - advantage_std**2 / (returns.var() + 1e-8)
        if config.algorithm == "ppo":
            advantages = (advantages - advantage_mean) / (advantage_std + 1e-8)
        self.entropy_weight, self.barrier_weight = config.get_bonus_weights(self.progress_remaining)

        history: list[Tensor] = []
        epoch_count, minibatch_count = config.count_passes(rewards.numel())
        fields = {"rewards": rewards, "advantages": advantages, "returns": returns}
        for _ in range(epoch_count):
            for minibatch in self.iterate_minibatches(rollout, minibatch_count, **fields):
                loss, metrics = self.compute_loss(minibatch)
                metrics["grad_norm"] = self.step_optimizers(loss, config.max_grad_norm)
                history.append(stack_metrics(metrics, self.device))

        means = dict(zip(metrics, torch.stack(history).mean(0), strict=True))
        return means | reward_metrics | {"explained_variance": explained_variance}

    def compute_rewards(self, rollout: Rollout) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the rewards `[T, N]` to learn from, and scalar metrics to log."""
        return rollout.rewards, {}

    def compute_loss(self, minibatch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the loss to minimise on `minibatch`, and scalar metrics to log."""
        terms = compute_loss_terms(
            minibatch.outputs["logits"],
            minibatch.outputs["values"],
            minibatch.actions,
            minibatch.old_log_probs,
            minibatch.advantages,
            minibatch.returns,
            self.config.clip,
        )
        loss = (
            terms.policy_loss
            + self.config.value_weight * terms.value_loss
            - self.entropy_weight * terms.entropy
            + self.barrier_weight * terms.barrier
        )
        return loss, terms._asdict()
