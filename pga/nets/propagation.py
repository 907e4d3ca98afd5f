"""A layer that iterates over a grid until it settles, as in a value iteration network.

A cell's field is the lesser of its own `stop` and the least `cross + field` of its four neighbours.
`costs` `[2, H, W, B]` are those two, and positive. The outermost cells must be too dear to use.
"""

from typing import Any

import torch
from torch import Tensor


@torch.no_grad()
def settle(costs: Tensor) -> Tensor:
    """The whole field, `[H, W, B]`. A round carries each change along its whole row and column, in
    jumps of 1, 2, 4 and so on. So the rounds grow with a path's bends and not with its length."""
    field, cross, jumps = costs[0].clone(), costs[1], []
    for axis in (0, 1):
        lines, tolls = (each[1:-1, 1:-1].transpose(0, axis) for each in (field, cross))
        for jump in (2**power for power in range((len(lines) - 1).bit_length())):
            if half := jump // 2:
                tolls = tolls[:-half] + tolls[half:]  # of each run of `jump` cells
            jumps.append((lines[jump:], lines[:-jump], tolls[:-1]))
            jumps.append((lines[:-jump], lines[jump:], tolls[1:]))
    while True:
        before = field.clone()
        for here, there, toll in jumps:
            here.clamp_max_(there + toll)
        changing = before.sub_(field).flatten(0, 1).amax(0).gt(0).nonzero()[:, 0]
        if len(changing) <= field.shape[2] // 4:
            break
    if len(changing):  # the few that bend more go on alone
        field[..., changing] = settle(torch.stack([field[..., changing], cross[..., changing]]))
    return field


def propagate(costs: Tensor, cells: Tensor) -> Tensor:
    """The field `[K, B]` at `cells` `[K, B]`, each of which is `y * W + x`. Gradients pass it."""
    return _Propagation.apply(costs, cells)


class _Propagation(torch.autograd.Function):
    """Only the fixed point is differentiated, so that no round has to be kept."""

    @staticmethod
    def forward(context: Any, costs: Tensor, cells: Tensor) -> Tensor:
        field = settle(costs)
        context.save_for_backward(field, costs, cells)
        return field.flatten(0, 1).gather(0, cells)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        """A cell's field is a sum of costs, which lie along the way downhill from it."""
        field, (stop, cross), cells = context.saved_tensors
        _, width, batch = field.shape
        onward, goes_on = (cross + field).flatten(), (field < stop).flatten()
        to_stop, to_cross = to_costs = field.new_zeros(2, field.numel())
        around = batch * cells.new_tensor([-width, width, -1, 1])
        places = (cells * batch + torch.arange(batch, device=cells.device)).flatten()
        gradient = gradient.flatten()
        for _ in range(len(field) * width):  # no way is longer, unless rounding has made a loop
            if not len(places):
                break
            going = goes_on.take(places)
            to_stop.index_add_(0, places, gradient * ~going)
            places, gradient = places[going], gradient[going]
            places = places + around.take(onward.take(places[:, None] + around).argmin(1))
            to_cross.index_add_(0, places, gradient)
        return to_costs.view(2, *field.shape), None
