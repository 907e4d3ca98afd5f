"""A policy network of one's own.

PYTHONPATH=docs/examples python train.py policy.network=own_network.ConvPolicy policy.width=16
"""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets import Policy


class ConvPolicy(Policy):
    """Convolutions over the map, with the goal and the agent's cell as further planes."""

    def __init__(self, spaces: Spaces, width: int = 32) -> None:
        super().__init__(spaces)
        planes, self.side, _ = spaces.fields["map"].shape
        self.body = nn.Sequential(
            nn.Conv2d(planes + spaces.fields["goal"].shape[0] + 1, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(width * self.side**2, len(spaces.actions) + 1),
        )

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        x, y = observation["position"].long().unbind(1)
        agent = nn.functional.one_hot(y * self.side + x, self.side**2).view(
            -1, 1, self.side, self.side
        )
        goal = observation["goal"][:, :, None, None].expand(-1, -1, self.side, self.side)
        outputs = self.body(
            torch.cat([observation["map"].clamp(max=1), goal, agent], dim=1).float()
        )
        return outputs[:, :-1], outputs[:, -1]
