"""The true answers to the vocabulary's facts, all of which are about where the agent can walk."""

from pga.core.arrays import Bools, Ints, Rows
from pga.utils.jit import compiled
from pga.worlds.mining import state as m
from pga.worlds.mining.expert import Search, X, Y, begin, expand
from pga.worlds.mining.rules import get_terrain
from pga.worlds.mining.state import State

REACHABLE, WALKABLE, CONNECTED = range(3)


@compiled
def facts(state: State, rows: Rows, asked: Ints, search: Search, out: Bools) -> None:
    for k, row in enumerate(rows):
        fact, head = asked[k], 0
        if fact[0] == WALKABLE:
            out[k] = get_terrain(state, row, fact[1] - 1, fact[2] - 1) < m.WALL
            continue
        length = begin(search, state.x[row], state.y[row])
        while head < length and not out[k]:
            x, y = search.queue[head, X], search.queue[head, Y]
            if fact[0] == CONNECTED:
                out[k] = x == fact[1] - 1 and y == fact[2] - 1
            else:
                out[k] = _at_hand(state, row, x, y, fact[1])
            length = expand(state, row, search, head, length)
            head += 1


@compiled
def _at_hand(state: State, row: int, x: int, y: int, symbol: int) -> bool:
    if symbol < m.ITEMS:
        return bool(state.stacks[row, symbol, y, x] > 0)
    found = get_terrain(state, row, x, y) == symbol - m.ITEMS
    for dx, dy in m.MOVES:
        found |= get_terrain(state, row, x + dx, y + dy) == symbol - m.ITEMS
    return found
