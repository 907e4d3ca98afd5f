"""Perception from a picture: it reads a number off each tile, and adds the numbers up."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.pixels import cut_tiles

PLACES = 4  # digits in a tile's number


class PixelPerception(nn.Module):
    """For each quantity, it names the digits of a tile's share. The query picks which to add up.

    Nothing tells it where in a tile to look, or what a digit or a river looks like. It chooses
    among digits, since an estimate of the number's size could not be exact into the thousands.
    """

    powers: Tensor
    mixers: Tensor

    def __init__(self, spaces: Spaces, quantities: int, width: int) -> None:
        super().__init__()
        self.tile, values = spaces.tile, 3 * spaces.tile**2
        self.layers = nn.Sequential(
            nn.Linear(values, width),
            nn.LayerNorm(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, quantities * PLACES * 10),
            nn.Unflatten(1, (10, quantities, PLACES)),
        )
        self.register_buffer("powers", 10 ** torch.arange(PLACES), persistent=False)
        self.register_buffer("mixers", torch.randint(2**62, (values // 4,)), persistent=False)

    def forward(self, observation: dict[str, Tensor], quantity: Tensor) -> Tensor:
        """Estimates `[B]` of each `quantity` `[B]`, in a picture of any size."""
        scores, kinds, _ = self._read(observation)
        shares = (scores.argmax(1) * self.powers).sum(2)
        return shares[kinds.view(len(quantity), -1), quantity[:, None]].sum(1).float()

    def loss(self, observation: dict[str, Tensor], shares: Tensor) -> Tensor:
        """`shares` `[B, tiles, Q]` is what each tile truly adds to each count."""
        scores, _, examples = self._read(observation)
        digits = shares.flatten(0, 1)[examples, :, None] // self.powers % 10
        return nn.functional.cross_entropy(scores, digits)

    def _read(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Most tiles are copies, so it finds the K kinds by a hash and reads one tile of each.

        Gives their scores `[K, 10, Q, PLACES]`, each tile's kind, and which tiles were read.
        """
        tiles = cut_tiles(observation["picture"], self.tile).flatten(3).flatten(0, 2)
        hashes, kinds = (tiles.view(torch.int32) * self.mixers).sum(1).unique(return_inverse=True)
        numbers = torch.arange(len(kinds), device=kinds.device)
        examples = torch.zeros_like(hashes).scatter_reduce_(0, kinds, numbers, "amax")
        return self.layers((tiles[examples].float() - 160) / 64), kinds, examples
