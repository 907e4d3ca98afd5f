"""The default policy: the goal generates the weights, scales and shifts that act on the state."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.policy import Policy
from pga.nets.symmetry import SharedWeights, Symmetries

DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
MODULATIONS = ("both", "input", "layers", "none")
GOAL_CELLS = ("plane", "numbers")
GOAL_WIDTH = 32
MODULATION_GAIN = 0.25  # scales multiply from layer to layer, so they have to learn more slowly


class ModulatedPolicy(Policy):
    """The goal mixes the map's planes into a few channels, which are centred on the agent. That
    view passes through layers whose every feature the goal scales and shifts (FiLM)."""

    view_indices: Tensor
    shifts: Tensor
    unturned: Tensor

    def __init__(
        self,
        spaces: Spaces,
        width: int = 128,
        depth: int = 3,
        channels: int = 3,
        radius: int = 4,
        symmetric: bool = True,
        modulation: str = "both",
        goal_cell: str = "plane",
    ) -> None:
        """Cells farther away than `radius` are added onto the border of the view.

        `modulation` says where the goal generates weights. Without "input" the view has every
        plane unmixed, and without "layers" the goal is concatenated to each layer's input.
        """
        super().__init__(spaces)
        symmetries = Symmetries(symmetric)
        if min(width, depth, channels, radius) < 1 or width % symmetries.count:
            raise ValueError(f"sizes must be positive, and width a multiple of {symmetries.count}")
        if modulation not in MODULATIONS or goal_cell not in GOAL_CELLS:
            raise ValueError(f"modulation is one of {MODULATIONS}, and goal_cell of {GOAL_CELLS}")
        self.as_numbers = goal_cell == "numbers"
        if self.as_numbers and symmetric:
            raise ValueError("coordinates do not turn with the map, so they need symmetric=false")
        self.mixes, self.scales = (modulation in (where, "both") for where in ("input", "layers"))
        planes, self.side, _ = spaces.fields["map"].shape
        planes -= self.as_numbers
        self.channels = channels = channels if self.mixes else planes
        self.features = features = width // symmetries.count

        cells, view = _grid(torch.arange(self.side)), _grid(torch.arange(-radius, radius + 1))
        x, y = ((cells - cells[:, None]).clamp(-radius, radius) + radius).unbind(-1)
        # [agent's cell, cell], and the same along one axis as one-hot rows [agent, cell, view]
        self.register_buffer("view_indices", y * (2 * radius + 1) + x, persistent=False)
        shifts = nn.functional.one_hot(x[: self.side, : self.side], 2 * radius + 1).float()
        self.register_buffer("shifts", shifts, persistent=False)
        self.view_size = len(view)

        self.goal = nn.Linear(spaces.fields["goal"].shape[0] + 4 * self.as_numbers, GOAL_WIDTH)
        nn.init.normal_(self.goal.weight, std=0.3)
        if self.mixes:
            self.mixer = nn.Linear(GOAL_WIDTH, channels * planes)
            nn.init.normal_(self.mixer.weight, std=0.01)  # so that no plane starts out favoured
            nn.init.zeros_(self.mixer.bias)
        rows = (1 + self.scales) * depth * features
        self.modulator = nn.Parameter(torch.zeros(rows, GOAL_WIDTH))

        turned = symmetries.of_vectors(view)
        inputs = torch.cat([turned + channel * len(view) for channel in range(channels)], dim=1)
        self.layers = nn.ModuleList(
            [SharedWeights(inputs, 1, features, std=0.15 if self.mixes else 0.01)]
        )
        for _ in range(depth - 1):
            self.layers.append(
                SharedWeights(symmetries.of_copies(), features, features, (2 / width) ** 0.5)
            )

        # One output for each action and one for the value. Only the moves turn with the map.
        outputs = torch.tensor([DIRECTIONS.get(action, (0, 0)) for action in (*spaces.actions, "")])
        self.head = SharedWeights(symmetries.of_vectors(outputs), 1, features, std=0.02)
        self.head_shift = nn.Linear(GOAL_WIDTH, len(outputs), bias=False)
        self.register_buffer("unturned", ~outputs.any(-1, keepdim=True), persistent=False)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        told = observation["goal"].float()
        if self.as_numbers:
            told = torch.cat([told, _coordinates(observation)], dim=1)
            observation = observation | {"map": observation["map"][:, :-1]}
        return self.decide(observation, self.goal(told).relu())

    def decide(
        self, observation: dict[str, Tensor], goal: Tensor, mark: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """`goal` is `[B, GOAL_WIDTH]`. A `mark` `[B, cells]` is added to the goal's plane."""
        # [B, planes, cells]. This clamps and converts in one pass.
        planes = torch.minimum(observation["map"].flatten(2), goal.new_ones(1))
        if self.mixes:
            weights = self.mixer(goal).unflatten(1, (self.channels, -1))
            planes = weights @ planes
            if mark is not None:
                planes = torch.addcmul(planes, weights[:, :, -1:], mark[:, None].to(planes.dtype))
        # With the batch last, a feature's scale spreads over its copies at no cost.
        hidden = self.centre(planes, observation["position"]).T  # [width, B] after the first layer
        terms = iter((MODULATION_GAIN * self.modulator @ goal.T).split(self.features))
        for layer in self.layers:
            copies = (layer().T @ hidden).unflatten(0, (-1, self.features))
            if self.scales:
                scale, shift = next(terms), next(terms)
                copies = torch.addcmul(shift, copies, 1 + scale)
            else:
                copies = copies + next(terms)  # the same as a wider layer on `cat([hidden, goal])`
            hidden = copies.relu_().flatten(0, 1)
        outputs = torch.addmm(self.head() @ hidden, self.head_shift.weight * self.unturned, goal.T)
        return outputs[:-1].T, outputs[-1]

    def centre(self, planes: Tensor, position: Tensor) -> Tensor:
        """From planes over the map, `[B, C, cells]`, to the agent's view, `[B, C * view_size]`."""
        if planes.is_cuda:  # where `scatter_add_` sums in an arbitrary order
            shifts = self.shifts.to(planes.dtype).index_select(0, position.T.int().flatten())
            return shift_planes(planes, *shifts.chunk(2))
        x, y = position.long().unbind(1)
        indices = self.view_indices.index_select(0, y * self.side + x)[:, None].expand_as(planes)
        view = planes.new_zeros(*planes.shape[:2], self.view_size)
        return view.scatter_add_(2, indices, planes).flatten(1)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return list(self.layers.parameters())


def shift_planes(planes: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Return views `[B, C * V * V]` of `planes` `[B, C, S * S]`.

    `across` and `down` `[B, S, V]` send each column and each row of the map to one of the view.
    """
    batch_size, side, view_side = across.shape
    shifted = across.mT @ planes.view(batch_size, -1, side).mT  # [B, view x, C * map y]
    view = shifted.view(batch_size, -1, side) @ down  # [B, view x * C, view y]
    return view.view(batch_size, view_side, -1).permute(2, 1, 0).flatten(0, 1).T


def _coordinates(observation: dict[str, Tensor]) -> Tensor:
    """`[B, 4]`: x and y of the goal's cell and of the agent, counted from the map's middle."""
    marked = observation["map"][:, -1].float()
    side = marked.shape[1]
    steps = torch.arange(side, device=marked.device) - (side - 1) / 2
    cell = torch.stack([marked.sum(1) * steps, marked.sum(2) * steps], dim=1).sum(2)
    return torch.cat([cell, observation["position"] - (side - 1) / 2], dim=1) * (4 / side)


def _grid(steps: Tensor) -> Tensor:
    """Every `(x, y)` with both in `steps`, row by row."""
    return torch.cartesian_prod(steps, steps).flip(-1)
