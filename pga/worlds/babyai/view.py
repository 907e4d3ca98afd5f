"""What an agent sees, which is Minigrid's own 7 x 7 view, and the true counts in it."""

from functools import cache

import numpy as np
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX, STATE_TO_IDX

from pga.core.arrays import Array, Ints, allocate_integers
from pga.worlds import Field, Spaces
from pga.worlds.babyai.clauses import COLOURS, TYPES, VOCABULARY, WORDS

SIDE = 7
HAND = SIDE // 2, SIDE - 1  # the agent's own cell, where the view shows what it carries
SUBTASKS, SYMBOLS = len(VOCABULARY.subtasks), len(VOCABULARY.kinds)
SPACES = Spaces(
    {
        "view": Field((SIDE, SIDE, 3), max(OBJECT_TO_IDX.values())),  # [x, y]: type, colour, state
        "direction": Field((1,), 3),
        "action": Field((1,), len(VOCABULARY.actions) - 1),  # its own latest; `done` at first
        "subtask": Field((SUBTASKS,), 1),
        "objects": Field((2, SYMBOLS), 1),  # the symbols that name each of the subtask's objects
    },
    tuple(VOCABULARY.actions),
    "uint8",
    partial=True,
)
ARITY = np.array([len(kinds) for kinds in VOCABULARY.subtasks.values()])


def encode_goals(goals: Ints) -> dict[str, Array]:
    """The fields that show these goals."""
    given = np.arange(VOCABULARY.goal_width - 1) < ARITY[goals[:, :1]]
    symbols = np.eye(SYMBOLS, dtype=np.uint8)[goals[:, 1:]] * given[..., None]
    return {
        "subtask": np.eye(SUBTASKS)[goals[:, 0]],
        "objects": symbols.reshape(-1, 2, 3, SYMBOLS).sum(2),
    }


def count(views: Array) -> Ints:
    """`[B, Q]` from `[B, 7, 7, 3]`."""
    rows, x, y = np.nonzero(np.isin(views[..., 0], _indices(TYPES[-1], TYPES, OBJECT_TO_IDX)))
    in_hand = (x == HAND[0]) & (y == HAND[1])
    counts = allocate_integers(len(views), len(VOCABULARY.quantities))
    np.add.at(counts, rows, _worth()[in_hand.astype(int), *views[rows, x, y].T])
    return counts


@cache
def _worth() -> Ints:
    """What a cell adds to each quantity, `[in hand, type, colour, state, Q]`."""
    states = {"shut": ["closed", "locked"], "locked": ["locked"]}
    sizes = len(OBJECT_TO_IDX), len(COLOR_TO_IDX), len(STATE_TO_IDX)
    worth = allocate_integers(2, *sizes, len(VOCABULARY.quantities))
    for quantity, (source, colour, *named) in enumerate(VOCABULARY.quantities):
        cells = np.ix_(
            _indices(named[0] if named else "Door", TYPES, OBJECT_TO_IDX),
            _indices(colour, COLOURS, COLOR_TO_IDX),
            [STATE_TO_IDX[state] for state in states.get(source, STATE_TO_IDX)],
        )
        worth[int(source == "carried"), ..., quantity][cells] = 1
    return worth


def _indices(symbol: str, kind: list[str], numbering: dict[str, int]) -> list[int]:
    return [numbering[each.lower()] for each in ([symbol] if WORDS[symbol] else kind[:-1])]
