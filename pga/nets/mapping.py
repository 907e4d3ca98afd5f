"""A policy for Minigrid's partial view, which acts on the map that it remembers."""

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces
from pga.nets.recurrent import Observation, RecurrentPolicy
from pga.nets.sketch import COLOURS, KINDS, SECTORS, Sketch

CONTEXT = 64


class MappingPolicy(RecurrentPolicy):
    """It learns how well each remembered cell fits each of the goal's objects. The subtask and
    what is in hand then mix those planes with the cells' own, and scale the layers that follow."""

    def __init__(
        self,
        spaces: Spaces,
        width: int = 256,
        depth: int = 3,
        features: int = 6,
        channels: int = 4,
        radius: int = 6,
    ) -> None:
        super().__init__(spaces, Sketch.size)
        if min(width, depth, features, channels, radius) < 1:
            raise ValueError("sizes must be positive")
        self.sketch = Sketch(spaces.fields["view"].shape[0], radius)
        objects, symbols = spaces.fields["objects"].shape
        planes, self.channels = objects + features, channels

        self.meanings = nn.Linear(symbols, KINDS + COLOURS + SECTORS)
        nn.init.zeros_(self.meanings.weight)
        nn.init.zeros_(self.meanings.bias)
        self.kinds = nn.Parameter(0.1 * torch.randn(features, KINDS))
        self.context = nn.Linear(spaces.fields["subtask"].shape[0] + objects + 2 * KINDS, CONTEXT)
        nn.init.normal_(self.context.weight, std=0.3)
        self.mixer = nn.Linear(CONTEXT, channels * planes)
        nn.init.zeros_(self.mixer.weight)
        nn.init.normal_(self.mixer.bias, std=0.7)

        sizes = [channels * (2 * radius + 1) ** 2] + [width] * (depth - 1)
        self.layers = nn.ModuleList(nn.Linear(size, width, bias=False) for size in sizes)
        for layer in self.layers.parameters():
            nn.init.kaiming_normal_(layer)
        self.modulator = nn.Parameter(torch.zeros(2 * depth * width, CONTEXT))
        self.head = nn.Linear(width, len(spaces.actions) + 1)
        nn.init.normal_(self.head.weight, std=0.01)

    def forward(  # type: ignore[override]
        self, observation: Observation, memory: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        *window, memory = self.sketch(
            observation["view"], observation["action"][..., 0], memory, starts
        )
        goal = (observation[name].float() for name in ("subtask", "objects"))
        outputs = self.decide(*(each.flatten(0, 1) for each in (*window, *goal)))
        outputs = outputs.unflatten(0, starts.shape)
        return outputs[..., :-1], outputs[..., -1], memory

    def decide(self, codes: Tensor, sectors: Tensor, subtask: Tensor, objects: Tensor) -> Tensor:
        """The logits and then the value, `[B, actions + 1]`, from the window, `[B, cells]`."""
        fits = self.fit(codes, sectors, objects)
        kinds, hand = codes // COLOURS, codes.shape[1] // 2
        blank = subtask.new_zeros(len(codes), KINDS)
        held, known = blank.scatter(1, kinds[:, hand, None], 1), blank.scatter(1, kinds, 1)
        context = self.context(torch.cat([subtask, fits[..., hand], held, known], dim=1)).relu()

        mix = self.mixer(0.25 * context).float().unflatten(1, (self.channels, -1))
        of_fits, of_kinds = mix.split([fits.shape[1], len(self.kinds)], dim=2)
        planes = (of_kinds @ self.kinds).gather(2, kinds[:, None].expand(-1, self.channels, -1))
        hidden = (planes + of_fits @ fits).flatten(1)
        terms = iter((0.25 * context @ self.modulator.T).chunk(2 * len(self.layers), dim=1))
        for layer in self.layers:
            hidden = torch.addcmul(next(terms), layer(hidden), 1 + next(terms)).relu_()
        return self.head(hidden)

    def fit(self, codes: Tensor, sectors: Tensor, objects: Tensor) -> Tensor:
        """`[B, objects, cells]`. A cell fits if its kind, its colour and its side all do."""
        gates = self.meanings(3 * objects).float().sigmoid()
        kind, colour, sector = gates.split([KINDS, COLOURS, SECTORS], dim=2)
        by_code = (kind[..., None] * colour[..., None, :]).flatten(2)
        shape = -1, objects.shape[1], -1
        by_cell = by_code.gather(2, codes[:, None].expand(shape))
        return 3 * by_cell * sector.gather(2, sectors[:, None].expand(shape))

    def hidden_matrices(self) -> list[nn.Parameter]:
        return list(self.layers.parameters())
