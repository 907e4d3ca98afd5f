"""PPO with one more loss term: the policy also learns to predict the reward of each action.

PYTHONPATH=docs/examples python train.py experiment=quick \
    algorithm=auxiliary_loss.RewardPrediction policy.network=auxiliary_loss.PredictingPolicy
"""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets import ModulatedPolicy
from pga.rl import PPO, Minibatch


class RewardPrediction(PPO):
    weight: float = 0.5  # the setting algorithm.weight

    def compute_loss(self, minibatch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        loss, metrics = super().compute_loss(minibatch)
        predicted = minibatch.outputs["rewards"].gather(1, minibatch.actions[:, None])[:, 0]
        reward_loss = nn.functional.mse_loss(predicted, minibatch.rewards)
        return loss + self.weight * reward_loss, metrics | {"reward_loss": reward_loss}


class PredictingPolicy(ModulatedPolicy):
    """The default network, with an extra output."""

    def __init__(self, spaces: Spaces, width: int = 128, depth: int = 3, radius: int = 4) -> None:
        super().__init__(spaces, width=width, depth=depth, radius=radius)
        action_count = len(spaces.actions)
        self.reward_head = nn.Sequential(
            nn.Linear(action_count + 1, width), nn.ReLU(), nn.Linear(width, action_count)
        )

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        logits, values = super().forward(observation)
        features = torch.cat([logits.softmax(1), values[:, None]], dim=1)
        return logits, values, {"rewards": self.reward_head(features)}
