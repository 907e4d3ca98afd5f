"""Shortest paths: the judge's measure of a subtask, and the expert's way to do it."""

from typing import NamedTuple

from pga.core.arrays import CACHE_LINE, Array, Bools, Ints, Rows, allocate_integers
from pga.utils.jit import compiled, inlined
from pga.worlds.mining import state as m
from pga.worlds.mining.rules import (
    craft,
    find_adjacent_river,
    get_goal_cell,
    get_goal_craft,
    get_terrain,
    has_cell,
)
from pga.worlds.mining.state import State

X, Y, STEPS, FIRST_MOVE = range(4)  # the columns of a search's queue


class Search(NamedTuple):
    """Scratch space for breadth-first search."""

    queue: Ints  # [S * S + 1, 4]
    seen: Array  # [S, S], the number of the latest search that reached each cell
    number: Ints  # only the first entry is used; the rest keeps threads off each other's cache line

    @staticmethod
    def empty(side: int, *threads: int) -> Search:
        """Allocate for maps of up to `side` x `side`, with a leading axis if given `threads`."""
        shapes = (side * side + 1, 4), (side, side), (CACHE_LINE,)
        return Search(*(allocate_integers(*threads, *shape) for shape in shapes))


@compiled
def distance(state: State, rows: Rows, goals: Ints, search: Search, out: Ints) -> None:
    for k, row in enumerate(rows):
        out[k] = get_distance(state, row, goals[row], search)


@inlined
def get_distance(state: State, row: int, goal: Ints, search: Search) -> int:
    """Return the fewest actions that do `goal`, or the negative code of what blocks it."""
    found = _plan(state, row, goal, search)
    return found if found < 0 else int(search.queue[found, STEPS] + (goal[0] != m.GOTO))


@compiled
def first_actions(state: State, rows: Rows, goals: Ints, search: Search, out: Ints) -> None:
    for k, row in enumerate(rows):
        found = _plan(state, row, goals[row], search)
        out[k] = (
            search.queue[found, FIRST_MOVE] if found > 0 else max(get_goal_craft(goals[row]), 0)
        )


@compiled
def fulfil(state: State, rows: Rows, goals: Ints, search: Search, out: Bools) -> None:
    for k, row in enumerate(rows):
        goal = goals[row]
        end = search.queue[_plan(state, row, goal, search)]
        state.x[row], state.y[row] = end[X], end[Y]
        # Where a bridge stands depends on where the agent chose to build it.
        out[k] = not has_cell(goal) or state.terrain[row, end[Y], end[X]] != m.BRIDGE
        if goal[0] != m.GOTO:
            craft(state, row, get_goal_craft(goal))


@compiled
def _plan(state: State, row: int, goal: Ints, search: Search) -> int:
    """Where in the queue the nearest cell to do the goal from is, or what blocks the goal."""
    subtask, counts, x, y = goal[0], state.counts[row], -1, -1
    item = m.WOOD if subtask == m.BUILD_BRIDGE else goal[1]
    if subtask != m.MINE and subtask != m.GOTO and counts[m.HELD + item] == 0:
        return m.NOT_HELD
    if has_cell(goal):
        x, y = get_goal_cell(goal)
        terrain = get_terrain(state, row, x, y)
        if terrain >= m.WALL:
            return m.OFF_THE_MAP if terrain == m.OUTSIDE else m.NOT_WALKABLE
    else:
        place = m.CELLS + (m.MERCHANT if subtask == m.SELL else m.RIVER)
        if counts[m.LYING + item if subtask == m.MINE else place] == 0:
            return m.NONE_ON_MAP

    queue, length, head = search.queue, begin(search, state.x[row], state.y[row]), 0
    while head < length:
        here_x, here_y = queue[head, X], queue[head, Y]
        if subtask == m.MINE:
            arrived = state.stacks[row, item, here_y, here_x] > 0
        elif subtask == m.SELL:
            arrived = state.terrain[row, here_y, here_x] == m.MERCHANT
        elif subtask == m.BUILD_BRIDGE:
            arrived = find_adjacent_river(state, row, here_x, here_y) >= 0
        else:
            arrived = here_x == x and here_y == y
        if arrived:
            return head
        length = expand(state, row, search, head, length)
        head += 1
    return m.OUT_OF_REACH


@compiled
def begin(search: Search, x: int, y: int) -> int:
    """Starts a search from a cell. Gives the length of the queue."""
    search.number[0] += 1
    search.seen[y, x] = search.number[0]
    search.queue[0, X], search.queue[0, Y], search.queue[0, STEPS] = x, y, 0
    return 1


@compiled
def expand(state: State, row: int, search: Search, head: int, length: int) -> int:
    """Queues the unseen walkable neighbours of entry `head`. Gives the new length."""
    # Locals, since the compiler must assume that each write to the queue changes these arrays.
    queue, terrain, number = search.queue, state.terrain[row], search.number[0]
    width, height = state.width[row], state.height[row]
    from_x, from_y, steps = queue[head, X], queue[head, Y], queue[head, STEPS] + 1
    for direction, (dx, dy) in enumerate(m.MOVES):
        x, y = from_x + dx, from_y + dy
        if 0 <= x < width and 0 <= y < height:
            # Always written, and kept by advancing `length`: a branch would be unpredictable.
            queue[length, X], queue[length, Y], queue[length, STEPS] = x, y, steps
            queue[length, FIRST_MOVE] = queue[head, FIRST_MOVE] if head else direction
            length += (terrain[y, x] < m.WALL) & (search.seen[y, x] != number)
            search.seen[y, x] = number
    return length
