"""A policy that sees only a picture, in which it has to find the agent too."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from pga.core.arrays import Field, Spaces
from pga.nets.modulated import ModulatedPolicy, shift_planes

# It reads the rows of pixels that pass between the lines of digits, so that stacks far larger than
# those of its training look no different.
LINES = slice(5, None, 6)
COMPONENTS = 32  # of those pixels, that whitening keeps
FAINT = 200  # a variance below which a component is not worth magnifying
SURE = 10  # the first score of the agent's cell, over the others


def cut_tiles(picture: Tensor, tile: int) -> Tensor:
    """A view `[B, rows, columns, tile, tile, 3]` of pictures `[B, H, W, 3]`."""
    return picture.unflatten(1, (-1, tile)).unflatten(3, (-1, tile)).transpose(2, 3)


class PixelPolicy(ModulatedPolicy):
    """Each tile's pixels give some planes, and a score for being the agent's cell. The planes are
    centred where those scores say, and the rest is the default policy."""

    mean: Tensor
    axes: Tensor

    def __init__(
        self, spaces: Spaces, width: int = 128, depth: int = 3, radius: int = 4, planes: int = 12
    ) -> None:
        if planes < 1:
            raise ValueError("sizes must be positive")
        side = spaces.fields["picture"].shape[1] // spaces.tile
        fields = {"map": Field((planes, side, side), 1), "goal": spaces.fields["goal"]}
        super().__init__(replace(spaces, fields=fields), width, depth, radius=radius)
        self.spaces = spaces
        values = 3 * spaces.tile * len(range(spaces.tile)[LINES])
        self.register_buffer("mean", torch.zeros(values))
        self.register_buffer("axes", torch.zeros(COMPONENTS, values))
        self.marks = nn.Linear(COMPONENTS, 1 + planes)

    @torch.no_grad()
    def calibrate(self, observation: dict[str, Tensor]) -> None:
        """Uses no labels. Without whitening, the ground's colour would drown out a small icon."""
        tiles = self._cut(observation["picture"]).flatten(1, 2).double()
        variances, axes = torch.linalg.eigh(tiles.flatten(0, 1).T.cov())
        self.mean.copy_(tiles.mean((0, 1)).round())  # whole numbers are exact in bfloat16
        self.axes.copy_((axes * (variances + FAINT).rsqrt()).T[-COMPONENTS:])
        # From a random start, reward often settles on centring the view on something else.
        self.marks.weight[0] = SURE * _once_in_each((tiles - self.mean).float() @ self.axes.T)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        goal = self.goal(observation["goal"].float()).relu()
        pictures, mean = observation["picture"], self.mean.to(goal.dtype)
        tiles = (self._cut(pictures[piece]) for piece in self.spaces.pieces(len(pictures)))
        whitened = torch.cat([each.to(mean.dtype).sub_(mean) @ self.axes.T for each in tiles])
        marks = self.marks(whitened).permute(0, 3, 1, 2)
        where = marks[:, 0].flatten(1).softmax(1).view_as(marks[:, 0])
        # Scaled down, since `decide` takes anything above 1 for 1.
        return self.decide({"map": marks[:, 1:] / 8, "position": where}, goal)

    def centre(self, planes: Tensor, position: Tensor) -> Tensor:
        """`position` `[B, S, S]` is how likely the agent is to be on each cell."""
        across, down = (
            (position.sum(axis) @ self.shifts.flatten(1)).unflatten(1, (self.side, -1))
            for axis in (1, 2)
        )
        return shift_planes(planes, across, down)

    def _cut(self, picture: Tensor) -> Tensor:
        """`[B, S, S, values]`. The row with the inventory is left out."""
        tiles = cut_tiles(picture, self.spaces.tile)
        return tiles[:, : self.side, :, LINES].contiguous().flatten(3)


def _once_in_each(tiles: Tensor) -> Tensor:
    """Weights `[C]` that give about 1 to the kind of tile that every picture has exactly one of.

    Among uncorrelated components `[B, tiles, C]`, that is the direction which varies most from
    tile to tile for how little its total varies from picture to picture.
    """
    spread = tiles.flatten(0, 1).std(0).diag()
    steadiness = (tiles.sum(1).T.cov() + torch.eye(len(spread), device=tiles.device)).inverse()
    weights = steadiness @ spread @ torch.linalg.eigh(spread @ steadiness @ spread)[1][:, -1]
    scores = tiles @ weights
    return weights * scores.square().mean() / scores.pow(3).mean()
