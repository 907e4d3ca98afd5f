"""What the 14 actions do, and when a subtask is done."""

from typing import Any

from pga.core.arrays import Ints, Rows
from pga.core.outcomes import Effect
from pga.utils.jit import compiled, inlined
from pga.worlds.mining import state as m
from pga.worlds.mining.state import State


@compiled
def step(state: State, rows: Rows, actions: Ints, goals: Ints, undo_wrong: bool, out: Ints) -> None:
    for k, row in enumerate(rows):
        out[k] = apply_action(state, row, actions[k], goals[row], undo_wrong)


@inlined
def apply_action(state: State, row: int, action: int, goal: Ints, undo_wrong: bool) -> int:
    """Return the `Effect` of `action` on `goal`. With `undo_wrong`, WRONG changes nothing."""
    effect = Effect.NONE
    if action < len(m.MOVES):
        move(state, row, action)
        if goal[0] == m.GOTO and targets_cell(goal, state.x[row], state.y[row]):
            effect = Effect.DONE
    elif can_craft(state, row, action):
        in_place = goal[0] != m.PLACE or targets_cell(goal, state.x[row], state.y[row])
        effect = Effect.DONE if action == get_goal_craft(goal) and in_place else Effect.WRONG
        if effect == Effect.DONE or not undo_wrong:
            craft(state, row, action)
    return effect.value


def get_timeout(width: Any, height: Any) -> Any:
    """Return the number of actions that a subtask may take, for scalars or for arrays."""
    return width * height


@compiled
def move(state: State, row: int, direction: int) -> None:
    dx, dy = m.MOVES[direction]
    if get_terrain(state, row, state.x[row] + dx, state.y[row] + dy) < m.WALL:
        state.x[row] += dx
        state.y[row] += dy


@compiled
def can_craft(state: State, row: int, action: int) -> bool:
    x, y, item = state.x[row], state.y[row], get_craft_item(action)
    if action < m.PLACE_WOOD:
        return bool(state.stacks[row, item, y, x] > 0)
    if state.counts[row, m.HELD + item] == 0:
        return False
    if action < m.SELL_WOOD:
        return True
    if action < m.BUILD:
        return bool(state.terrain[row, y, x] == m.MERCHANT)
    return find_adjacent_river(state, row, x, y) >= 0


@compiled
def craft(state: State, row: int, action: int) -> None:
    """Applies a craft that can take effect."""
    x, y, item, counts = state.x[row], state.y[row], get_craft_item(action), state.counts[row]
    gained = 1 if action < m.PLACE_WOOD else -1
    counts[m.HELD + item] += gained
    if action < m.SELL_WOOD:
        state.stacks[row, item, y, x] -= gained
        counts[m.LYING + item] -= gained
    elif action == m.BUILD:
        dx, dy = m.MOVES[find_adjacent_river(state, row, x, y)]
        set_terrain(state, row, x + dx, y + dy, m.BRIDGE)


@compiled
def set_terrain(state: State, row: int, x: int, y: int, terrain: int) -> None:
    state.counts[row, m.CELLS + state.terrain[row, y, x]] -= 1
    state.counts[row, m.CELLS + terrain] += 1
    state.terrain[row, y, x] = terrain


@compiled
def get_terrain(state: State, row: int, x: int, y: int) -> int:
    if 0 <= x < state.width[row] and 0 <= y < state.height[row]:
        return int(state.terrain[row, y, x])
    return m.OUTSIDE


@compiled
def find_adjacent_river(state: State, row: int, x: int, y: int) -> int:
    """The first direction with a River cell, or -1."""
    for direction, (dx, dy) in enumerate(m.MOVES):
        if get_terrain(state, row, x + dx, y + dy) == m.RIVER:
            return direction
    return -1


@compiled
def get_craft_item(action: int) -> int:
    """The item that a craft moves. Building a bridge follows the last three, so it gets Wood."""
    return (action - m.MINE_WOOD) % m.ITEMS


@compiled
def get_goal_craft(goal: Ints) -> int:
    """The action that finishes a goal, or -1 for `goto`."""
    if goal[0] == m.MINE:
        return int(m.MINE_WOOD + goal[1])
    if goal[0] == m.SELL:
        return int(m.SELL_WOOD + goal[1])
    if goal[0] == m.PLACE:
        return int(m.PLACE_WOOD + goal[1])
    return m.BUILD if goal[0] == m.BUILD_BRIDGE else -1


@compiled
def has_cell(goal: Ints) -> bool:
    return bool(goal[0] == m.PLACE or goal[0] == m.GOTO)


@compiled
def get_goal_cell(goal: Ints) -> tuple[int, int]:
    """The `(x, y)` from 0 of a goal that has a cell."""
    first = 2 if goal[0] == m.PLACE else 1
    return goal[first] - 1, goal[first + 1] - 1


@compiled
def targets_cell(goal: Ints, x: int, y: int) -> bool:
    return get_goal_cell(goal) == (x, y)
