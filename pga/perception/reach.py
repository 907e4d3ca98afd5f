"""Perception of facts about where the agent can walk, on a map of any size."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.core.vocabulary import NUMBER, Vocabulary

SURE, AJAR, GAIN = 100.0, 2.0, 2.0  # logits; AJAR shuts what shows on no plane, off the map


class ReachPerception(nn.Module):
    """Spreads out from the agent through the cells that it has learned to take for open. A fact
    then scores each cell, and is true if the cell that it names, or else any cell, scores high.

    The spreading has no weights. Which cells let it through, what each fact looks for and whether
    that has to be within reach are all learned from true and false examples.
    """

    numeric: Tensor

    def __init__(self, spaces: Spaces, vocabulary: Vocabulary) -> None:
        super().__init__()
        planes, self.symbols = spaces.fields["map"].shape[0], len(vocabulary.kinds)
        numeric = torch.tensor([NUMBER in kinds for kinds in vocabulary.facts.values()])
        self.register_buffer("numeric", numeric, persistent=False)
        self.opens = nn.Parameter(torch.zeros(planes))
        self.seeks = nn.Parameter(torch.zeros(len(numeric) * self.symbols, planes + 2))

    def look(self, observation: dict[str, Tensor]) -> Tensor:
        """`[B, planes + 2, H, W]`: the map, whether a cell can be walked up to, and a constant."""
        planes, (x, y) = observation["map"].clamp(max=1).float(), observation["position"].long().T
        opens = torch.einsum("bphw,p->bhw", planes, self.opens) - AJAR
        start = torch.full_like(opens, -SURE)
        start[torch.arange(len(x)), y, x] = SURE
        reached = start
        while True:  # in logits, a way is as open as its least open cell
            beside = _widened(reached)
            before, reached = reached, torch.maximum(start, torch.minimum(beside, opens))
            if torch.equal(before, reached):
                break
        return torch.cat([planes, beside.sigmoid()[:, None], torch.ones_like(planes[:, :1])], 1)

    def forward(self, cells: Tensor, facts: Tensor) -> Tensor:
        """Logits `[B]` of `facts` `[B, 3]`."""
        numeric = self.numeric[facts[:, 0]]
        weights = GAIN * self.seeks[facts[:, 0] * self.symbols + facts[:, 1] * ~numeric]
        steps = torch.arange(1, cells.shape[-1] + 1, device=facts.device)
        named = (facts[:, 2, None] == steps)[:, :, None] & (facts[:, 1, None] == steps)[:, None]
        scores = torch.einsum("bphw,bp->bhw", cells, weights)
        scores = scores.masked_fill(numeric[:, None, None] & ~named, -SURE)
        # The soft maximum teaches every cell, but would grow with the size of the map.
        return scores.logsumexp((1, 2)) if torch.is_grad_enabled() else scores.amax((1, 2))


def _widened(cells: Tensor) -> Tensor:
    """The most of each cell and its four neighbours."""
    padded = nn.functional.pad(cells, (1, 1, 1, 1), value=-SURE)
    sides = padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]
    return torch.stack([cells, *sides]).amax(0)
