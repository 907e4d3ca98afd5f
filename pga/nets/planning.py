"""A policy for maps of any size, which learns where to head for and what it can cross."""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad, softplus

from pga.core.arrays import Spaces
from pga.nets.modulated import DIRECTIONS, GOAL_WIDTH
from pga.nets.policy import Policy
from pga.nets.propagation import propagate

# Stored agents were trained with these values, and act by them.
PULL = 5  # of the field on the logits of the moves
# Only a mistake that happens teaches anything, and these must become one in a million. So the
# logits of when to craft, and of which craft, are magnified to go far on each lesson.
STOP_GAIN, CRAFT_GAIN = 3, 12
BESIDE = 0.3  # neighbours count for less, so that a gate relies on them only where it must
FIRST_GATES = -0.5, 2.0  # at first no cell is worth stopping on, and every cell can be crossed
FADING = 0.08  # of the value with each unit of the field, at first
SHUT_COSTS = 1e5, 2e4  # of stopping and of crossing: more than any path through open gates


class PlanningPolicy(Policy):
    """The goal gives each cell two gates: whether to stop there, and whether it can be crossed.
    Their costs spread over the map as a field. The agent crafts as its own cell's first gate
    says, and otherwise a move is the likelier the more the field falls its way.

    Nothing tells it what a wall or a target is, or which craft a goal needs: reward does.
    """

    takes_any_map = True
    capture_blocker = "a planning policy iterates for as long as its maps need"
    order: Tensor

    def __init__(self, spaces: Spaces, width: int = GOAL_WIDTH) -> None:
        super().__init__(spaces)
        if width < 1:
            raise ValueError("width must be positive")
        crafts = [action for action in spaces.actions if action not in DIRECTIONS]
        self.goal = nn.Linear(spaces.fields["goal"].shape[0], width)
        nn.init.normal_(self.goal.weight, std=0.3)
        self.gates = nn.Parameter(torch.zeros(3 * spaces.fields["map"].shape[0], width))
        self.crafts = nn.Linear(width, len(crafts), bias=False)
        nn.init.zeros_(self.crafts.weight)
        self.value = nn.Linear(width, 3)
        order = [[*DIRECTIONS, *crafts].index(action) for action in spaces.actions]
        self.register_buffer("order", torch.tensor(order), persistent=False)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        gates, cells = self.open_gates(observation), index_neighbours(observation)
        field = propagate(compute_costs(gates), cells)
        return self.steer(
            observation["goal"], gates.flatten(1, 2).take_along_dim(cells[None], 1), field
        )

    def open_gates(self, observation: dict[str, Tensor]) -> Tensor:
        """Logits `[2, S + 2, S + 2, B]`, of stopping and of crossing, on the map in a frame."""
        weights = self.goal(observation["goal"].float()).relu() @ self.gates.T
        own, neighbourly = weights.unflatten(1, (3, -1)).split([2, 1], dim=1)
        planes = pad(observation["map"].clamp(max=1), (1, 1, 1, 1)).flatten(2)
        side = observation["map"].shape[-1] + 2
        beside = reduce(torch.maximum, (planes.roll(step, 2) for step in (-side, -1, 1, side)))
        gates = (own @ planes.to(own.dtype)).float()
        gates[:, :1] += BESIDE * neighbourly @ beside.to(own.dtype)  # not on crossing
        gates = gates + gates.new_tensor(FIRST_GATES)[:, None]
        gates = gates.masked_fill(planes.amax(1, keepdim=True) == 0, -20)  # off the map
        return gates.permute(1, 2, 0).contiguous().unflatten(1, (side, side))

    def steer(self, goal: Tensor, gates: Tensor, field: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values, from the gates `[2, 5, B]` and field `[5, B]` near the agent."""
        goal = self.goal(goal.float()).relu()
        stop, cross = STOP_GAIN * gates[0, 0], gates[1, 1:]
        # Only wide open gates make a move certain, so reward keeps pushing each away from 0.
        moves = PULL * cross.sigmoid() * (1 + (field[0] - field[1:]).tanh())
        moves = moves.log_softmax(0) + logsigmoid(-stop)
        crafts = (CRAFT_GAIN * self.crafts(goal)).T.log_softmax(0) + logsigmoid(stop)
        base, worth, fading = self.value(goal).T
        values = base + worth * (-FADING * fading.exp() * field[0].detach()).exp()
        return torch.cat([moves, crafts]).index_select(0, self.order).T, values


def compute_costs(gates: Tensor) -> Tensor:
    """An open gate costs about 1, and a shut one more than any detour. No length is built in,
    so what small maps teach holds on large ones."""
    return 1 + softplus(-gates) + (gates < 0) * gates.new_tensor(SHUT_COSTS)[:, None, None, None]


def index_neighbours(observation: dict[str, Tensor]) -> Tensor:
    """`[5, B]`: the agent's cell, then those that it can move to, numbered on the framed map."""
    x, y = observation["position"].long().T + 1
    side = observation["map"].shape[-1] + 2
    steps = x.new_tensor([0, *(dy * side + dx for dx, dy in DIRECTIONS.values())])
    return y * side + x + steps[:, None]
