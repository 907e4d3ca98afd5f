"""A policy for any world: plain layers on every field of the observation."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.policy import Policy


class DenseLayers(nn.Module):
    """From the fields of an observation, each scaled to at most 1, to `[B, outputs]`."""

    def __init__(self, spaces: Spaces, width: int, depth: int, outputs: int) -> None:
        super().__init__()
        if min(width, depth) < 1:
            raise ValueError("sizes must be positive")
        self.fields = spaces.fields
        sizes = [spaces.size] + [width] * (depth - 1)
        self.hidden = nn.ModuleList(nn.Linear(size, width) for size in sizes)
        self.head = nn.Linear(width, outputs)

    def forward(self, observation: dict[str, Tensor]) -> Tensor:
        scaled = [observation[name].flatten(1) / field.high for name, field in self.fields.items()]
        features = torch.cat(scaled, dim=1)
        for layer in self.hidden:
            features = layer(features).relu()
        return self.head(features)


class DensePolicy(Policy):
    def __init__(self, spaces: Spaces, width: int = 128, depth: int = 3) -> None:
        super().__init__(spaces)
        self.layers = DenseLayers(spaces, width, depth, len(spaces.actions) + 1)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        outputs = self.layers(observation)
        return outputs[:, :-1], outputs[:, -1]

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [each for each in self.layers.hidden.parameters() if each.dim() == 2]
