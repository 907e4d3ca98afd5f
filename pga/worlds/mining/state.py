"""The state of a batch of mining worlds, and the numbers that `vocabulary.yaml` gives to names.

Cells are `[y, x]` from 0 here. Programs and files count `(x, y)` from 1.
"""

from typing import NamedTuple

import numpy as np

from pga.core.arrays import Array, Ints, allocate_integers
from pga.core.vocabulary import load_vocabulary

MAX_SIDE = 64
MAX_COUNT = 9_999

ITEM_NAMES = load_vocabulary("mining").symbols["item"]
ITEMS = len(ITEM_NAMES)
WOOD = 0  # what bridges are made of
FLAT, BRIDGE, MERCHANT, WALL, RIVER, OUTSIDE = range(6)  # those before WALL are walkable
TERRAINS = 5

MINE, SELL, PLACE, GOTO, BUILD_BRIDGE = range(5)
SUBTASKS = 5

MOVES = ((0, -1), (0, 1), (-1, 0), (1, 0))  # (dx, dy) of up, down, left and right
MINE_WOOD, PLACE_WOOD, SELL_WOOD, BUILD = (4 + ITEMS * index for index in range(4))  # add an item

# Where each group starts in a row of `counts`.
HELD, LYING, CELLS = 0, ITEMS, 2 * ITEMS

NOT_HELD, NONE_ON_MAP, OUT_OF_REACH, NOT_WALKABLE, OFF_THE_MAP = (~blocker for blocker in range(5))


class State(NamedTuple):
    """Maps smaller than S x S lie in the top left corner."""

    terrain: Array  # [N, S, S]
    stacks: Array  # [N, ITEMS, S, S]
    width: Ints  # [N]
    height: Ints  # [N]
    x: Ints  # [N]
    y: Ints  # [N]
    counts: Ints  # [N, 2 * ITEMS + TERRAINS], kept up to date by the rules

    @staticmethod
    def empty(count: int, side: int) -> State:
        return State(
            terrain=np.full((count, side, side), OUTSIDE, np.uint8),
            stacks=np.zeros((count, ITEMS, side, side), np.int16),
            width=allocate_integers(count),
            height=allocate_integers(count),
            x=allocate_integers(count),
            y=allocate_integers(count),
            counts=allocate_integers(count, CELLS + TERRAINS),
        )
