"""Perception for any world: plain layers on every field of the observation."""

from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.dense import DenseLayers


class DensePerception(nn.Module):
    def __init__(self, spaces: Spaces, quantities: int, width: int) -> None:
        super().__init__()
        self.layers = DenseLayers(spaces, width, 2, quantities)

    def forward(self, observation: dict[str, Tensor], quantity: Tensor) -> Tensor:
        """Estimates `[B]` of each `quantity` `[B]`."""
        return self.layers(observation).gather(1, quantity[:, None])[:, 0]
