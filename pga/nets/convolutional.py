"""The paper's kind of policy: convolutions over the whole map, modulated by the goal."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.modulated import GOAL_WIDTH, MODULATION_GAIN
from pga.nets.policy import Policy


class ConvolutionalPolicy(Policy):
    """The agent's cell is one more plane. The goal scales and shifts each channel (FiLM)."""

    def __init__(self, spaces: Spaces, width: int = 32, depth: int = 3) -> None:
        """Every convolution but the first halves the map's side."""
        super().__init__(spaces)
        if min(width, depth) < 1:
            raise ValueError("sizes must be positive")
        planes, self.side, _ = spaces.fields["map"].shape
        self.goal = nn.Linear(spaces.fields["goal"].shape[0], GOAL_WIDTH)
        nn.init.normal_(self.goal.weight, std=0.3)
        self.modulator = nn.Parameter(torch.zeros(2 * depth * width, GOAL_WIDTH))
        # Kept as matrices, which is how Muon takes them.
        self.kernels = nn.ParameterList(
            torch.randn(width, 9 * inputs) * (2 / (9 * inputs)) ** 0.5
            for inputs in [planes + 1, *[width] * (depth - 1)]
        )
        cells = (-(-self.side // 2 ** (depth - 1))) ** 2
        self.hidden = nn.Linear(cells * width + GOAL_WIDTH, 4 * width)
        self.head = nn.Linear(4 * width, len(spaces.actions) + 1)
        nn.init.normal_(self.head.weight, std=0.01)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        goal = self.goal(observation["goal"].float()).relu()
        x, y = observation["position"].long().unbind(1)
        steps = torch.arange(self.side, device=x.device)
        agent = (y[:, None] == steps)[:, None, :, None] & (x[:, None] == steps)[:, None, None, :]
        hidden = torch.cat([observation["map"].clamp(max=1), agent], dim=1)
        hidden = hidden.to(goal.dtype, memory_format=torch.channels_last)
        terms = (MODULATION_GAIN * goal @ self.modulator.T)[:, :, None, None]
        scales, shifts = (each.chunk(len(self.kernels), dim=1) for each in terms.chunk(2, dim=1))
        for index, kernel in enumerate(self.kernels):
            filters = kernel.unflatten(1, (-1, 3, 3))
            hidden = nn.functional.conv2d(hidden, filters, stride=2 if index else 1, padding=1)
            hidden = torch.addcmul(shifts[index], hidden, 1 + scales[index]).relu_()
        outputs = self.head(self.hidden(torch.cat([hidden.flatten(1), goal], dim=1)).relu())
        return outputs[:, :-1], outputs[:, -1]

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [*self.kernels, self.hidden.weight]  # type: ignore[list-item]
