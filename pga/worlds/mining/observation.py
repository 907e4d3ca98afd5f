"""What an agent sees: the map, where it stands, what it holds and its goal."""

from pga.core.arrays import Array, Field, Ints, Rows, Spaces
from pga.core.vocabulary import load_vocabulary
from pga.utils.errors import PgaError
from pga.utils.jit import compiled
from pga.worlds.mining import state as m
from pga.worlds.mining.rules import get_goal_cell, get_terrain, has_cell
from pga.worlds.mining.state import State

GOAL_PLANE = m.TERRAINS + m.ITEMS
PLANES = GOAL_PLANE + 1
GOAL = Field((m.SUBTASKS + m.ITEMS,), 1)  # the subtask and its item, each one-hot


def spaces_for(side: int) -> Spaces:
    fields = {
        # One plane for each terrain, the stack sizes of each item, and the goal's cell.
        "map": Field((PLANES, side, side), m.MAX_COUNT),
        "position": Field((2,), side - 1),  # x and y, from 0
        "inventory": Field((m.ITEMS,), m.MAX_COUNT),
        "goal": GOAL,
    }
    return Spaces(fields, tuple(load_vocabulary("mining").actions))


@compiled
def observe(state: State, rows: Rows, goals: Ints, out: Array) -> None:
    """Fills `out` `[len(rows), size]`. `goals` of width 0 leave the goal blank."""
    for k, row in enumerate(rows):
        observe_row(state, row, goals[row], out[k])


@compiled
def observe_row(state: State, row: int, goal: Ints, out: Array) -> None:
    """Fill `out` `[size]`. An empty `goal` leaves the goal blank."""
    side = state.terrain.shape[1]
    area = side * side
    terrain, stacks = state.terrain[row].flat, state.stacks[row].flat
    for kind in range(m.TERRAINS):
        plane = out[kind * area :]
        for cell in range(area):
            plane[cell] = terrain[cell] == kind
    planes = out[m.TERRAINS * area :]
    for cell in range(m.ITEMS * area):
        planes[cell] = stacks[cell]
    out[GOAL_PLANE * area :].fill(0)

    position = out[PLANES * area :]
    inventory = position[2:]
    position[0], position[1] = state.x[row], state.y[row]
    for item in range(m.ITEMS):
        inventory[item] = state.counts[row, m.HELD + item]
    if len(goal):
        encode_goal(goal, inventory[m.ITEMS :])
        x, y = get_goal_cell(goal)
        if has_cell(goal) and get_terrain(state, row, x, y) != m.OUTSIDE:
            out[GOAL_PLANE * area + y * side + x] = 1


@compiled
def encode_goal(goal: Ints, blank: Array) -> None:
    blank[goal[0]] = 1
    if goal[0] < m.GOTO:
        blank[m.SUBTASKS + goal[1]] = 1


def write_goals(maps: Array, goal_fields: Array, goals: Ints | None) -> None:
    """Replace the goal in the fields `maps` `[B, PLANES, S, S]` and `goal_fields` `[B, 8]`."""
    if maps.shape[2] != maps.shape[3] or not maps[:, : m.TERRAINS, 0, 0].any(1).all():
        raise PgaError(
            "the field 'map' must be square, with the world in its top left corner and not centred"
        )
    maps[:, GOAL_PLANE] = goal_fields[:] = 0
    for row, goal in enumerate(() if goals is None else goals):
        encode_goal(goal, goal_fields[row])
        x, y = get_goal_cell(goal)
        if has_cell(goal) and 0 <= y < maps.shape[2] and 0 <= x < maps.shape[3]:
            maps[row, GOAL_PLANE, y, x] = maps[row, : m.TERRAINS, y, x].any()
