"""PPO with a bonus for unfamiliar observations: random network distillation (Burda et al., 2019).

PYTHONPATH=docs/examples python train.py experiment=quick algorithm=intrinsic_reward.Distillation
"""

import torch
from torch import Tensor, nn

from pga.rl import PPO, Minibatch, Rollout


class Distillation(PPO):
    bonus_weight: float = 0.01
    width: int = 32

    def create_modules(self) -> dict[str, nn.Module]:
        target, predictor = (
            nn.Sequential(
                nn.Linear(self.spaces.size, self.width), nn.ReLU(), nn.Linear(self.width, 8)
            )
            for _ in range(2)
        )
        return {"target": target.requires_grad_(False), "predictor": predictor}

    def compute_novelty(self, observations: dict[str, Tensor]) -> Tensor:
        """Return the predictor's error `[B]` on the fields `[B, *shape]`."""
        features = torch.cat([field.flatten(1) for field in observations.values()], 1).log1p()
        return (
            (self.modules["predictor"](features) - self.modules["target"](features))
            .square()
            .mean(1)
        )

    @torch.no_grad()
    def compute_rewards(self, rollout: Rollout) -> tuple[Tensor, dict[str, Tensor]]:
        reached = self.split_observations(rollout.observations[1:].flatten(0, 1))
        novelty = self.compute_novelty(reached).view_as(rollout.rewards)
        # After an episode's end, the observation is the next episode's, which no action earned.
        bonus = novelty / (novelty.mean() + 1e-8) * ~(rollout.terminated | rollout.truncated)
        bonus = self.bonus_weight * self.progress_remaining * bonus
        return rollout.rewards + bonus, {"bonus": bonus.mean()}

    def compute_loss(self, minibatch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        loss, metrics = super().compute_loss(minibatch)
        novelty = self.compute_novelty(minibatch.observations).mean()
        return loss + novelty, metrics | {"novelty": novelty}
