"""The perception network: given a query and an observation, it estimates the count asked for."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces


class Perception(nn.Module):
    """Encodes each cell and the inventory, lets the query scale those features, and adds them up.

    Nothing tells it which plane a query means; it learns that. The path from the observation is
    linear on purpose, as counting is: so what it learns on small counts holds for large ones.
    It must run in float32, since bfloat16 rounds 257 to 256.
    """

    def __init__(self, spaces: Spaces, quantities: int, width: int) -> None:
        super().__init__()
        self.cells = nn.Linear(spaces.fields["map"].shape[0], width, bias=False)
        self.inventory = nn.Linear(spaces.fields["inventory"].shape[0], width, bias=False)
        self.scales = nn.Embedding(quantities, width)
        nn.init.normal_(self.scales.weight, std=width**-0.5)

    def forward(self, observation: dict[str, Tensor], quantity: Tensor) -> Tensor:
        """Estimates `[B]` of each `quantity` `[B]`, on a map of any size."""
        # Pooling before a linear encoder gives the same sum for a fraction of the work.
        pooled = observation["map"].flatten(2).sum(2, dtype=torch.float32)
        features = self.cells(pooled) + self.inventory(observation["inventory"].float())
        return torch.linalg.vecdot(features, self.scales(quantity))
