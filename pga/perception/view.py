"""Perception of a Minigrid view."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.sketch import CODES, encode_cells


class ViewPerception(nn.Module):
    """Embeds each cell, lets the query scale those features, and adds them up.

    Nothing tells it which cells a query means; it learns that. The agent's own cell, which shows
    what it carries, has embeddings of its own.
    """

    own_cell: Tensor

    def __init__(self, spaces: Spaces, quantities: int, width: int) -> None:
        super().__init__()
        side = spaces.fields["view"].shape[0]
        own_cell = torch.zeros(side, side, dtype=torch.long)
        own_cell[side // 2, -1] = CODES
        self.register_buffer("own_cell", own_cell.flatten(), persistent=False)
        self.cells = nn.EmbeddingBag(2 * CODES, width, mode="sum")
        self.scales = nn.Embedding(quantities, width)
        nn.init.zeros_(self.cells.weight)
        nn.init.normal_(self.scales.weight, std=width**-0.5)

    def forward(self, observation: dict[str, Tensor], quantity: Tensor) -> Tensor:
        """Estimates `[B]` of each `quantity` `[B]`."""
        features = self.cells(encode_cells(observation["view"]) + self.own_cell)
        return torch.linalg.vecdot(features, self.scales(quantity))
