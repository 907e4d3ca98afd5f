"""A memory for Minigrid's partial view: a map that the agent sketches as it walks.

It has no weights, and is made from the views and the agent's own actions alone. Its frame is the
agent's first pose: x runs to the right of that, and y behind it.
"""

import torch
from torch import Tensor, nn

# A cell's code is `kind * COLOURS + colour`. The kinds are Minigrid's 11 types, where a door is an
# open one, and then a closed and a locked door.
KINDS, COLOURS = 13, 6
CODES = KINDS * COLOURS
UNSEEN, EMPTY, OPEN_DOOR = 0, 1, 4
LEFT, RIGHT, FORWARD = range(3)
SPAN = 32  # the map wraps around, so a world of up to 25 cells never meets itself in a window
SECTORS = 10  # the signs of a cell's x and y, and one for the agent's hand


def encode_cells(view: Tensor) -> Tensor:
    """`[..., cells]` from `[..., x, y, 3]`."""
    types, colours, states = view.flatten(-3, -2).long().unbind(-1)
    return torch.where(states > 0, KINDS - 3 + states, types) * COLOURS + colours


class Sketch(nn.Module):
    size = SPAN * SPAN + 3  # the map, then the agent's x, y and heading

    steps: Tensor
    view: Tensor
    window: Tensor

    def __init__(self, side: int, radius: int) -> None:
        """`side` is the view's, and `radius` that of the window that it shows around the agent."""
        super().__init__()
        across, reach = torch.arange(side), torch.arange(-radius, radius + 1)
        self.hand = side // 2 * side + side - 1
        offsets = {
            "steps": torch.tensor([[0, -1]]),
            "view": torch.cartesian_prod(across - side // 2, across - side + 1),
            "window": torch.cartesian_prod(reach, reach),
        }
        for name, cells in offsets.items():
            self.register_buffer(name, _for_each_heading(cells), persistent=False)

    def forward(
        self, views: Tensor, actions: Tensor, memory: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Takes in `views` `[B, T, x, y, 3]` and the `actions` `[B, T]` that led to them.

        Gives the codes and the sectors of the window, both `[B, T, cells]`, and the new memory.
        The window turns with the agent, and its middle shows what the agent carries.
        """
        codes, windows, poses = encode_cells(views), [], []
        held = codes[..., self.hand].clone()
        codes[..., self.hand] = UNSEEN
        memory = memory.short()
        cells, place, heading = memory[:, :-3], memory[:, None, -3:-1], memory[:, -1]
        for seen, action, starting in zip(
            codes.short().unbind(1), actions.T, starts.T, strict=True
        ):
            memory *= ~starting[:, None]
            step = self.steps[heading.long()]
            ahead = cells.gather(1, _index(place + step))[:, 0] // COLOURS
            moved = (action == FORWARD) & ((ahead == EMPTY) | (ahead == OPEN_DOOR))
            place += step * moved[:, None, None]
            heading.copy_((heading + (action == RIGHT) + 3 * (action == LEFT)) % 4)

            in_view = _index(place + self.view[heading.long()])
            cells.scatter_(1, in_view, torch.where(seen > 0, seen, cells.gather(1, in_view)))
            poses.append(around := place + self.window[heading.long()])
            windows.append(cells.gather(1, _index(around)))

        window, signs = torch.stack(windows, 1).long(), torch.stack(poses, 1).sign() + 1
        sectors, middle = (3 * signs[..., 0] + signs[..., 1]).long(), window.shape[-1] // 2
        window[..., middle], sectors[..., middle] = held, SECTORS - 1
        return window, sectors, memory.float()


def _for_each_heading(cells: Tensor) -> Tensor:
    """`[4, cells, 2]`: offsets from the agent, after each number of right turns."""
    x, y = cells.short().T
    return torch.stack([torch.stack(xy, 1) for xy in ((x, y), (-y, x), (-x, -y), (y, -x))])


def _index(places: Tensor) -> Tensor:
    wrapped = places & (SPAN - 1)
    return (wrapped[..., 0] * SPAN + wrapped[..., 1]).long()
