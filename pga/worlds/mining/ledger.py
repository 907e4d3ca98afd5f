"""The items that a program has placed, which no repair may take back."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Rows
from pga.core.ledger import Ledger
from pga.worlds.mining import state as m
from pga.worlds.mining.state import State


class PlacementLedger(Ledger):
    """For each cell of `state`, the number of each item that the program has placed there."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.placed = np.zeros_like(state.stacks)  # [N, ITEMS, S, S]
        self.has_entries = np.zeros(len(self.placed), bool)

    def get_state_arrays(self) -> Mapping[str, Array]:
        return {"placed": self.placed, "has_entries": self.has_entries}

    def record_subtasks(self, rows: Rows, goals: Ints) -> None:
        placing, mining = (rows[goals[rows, 0] == subtask] for subtask in (m.PLACE, m.MINE))
        self.placed[self._index_stacks(placing, goals[placing, 1])] += 1
        self.has_entries[placing] = True
        stacks = self._index_stacks(mining, goals[mining, 1])
        self.placed[stacks] = np.minimum(self.placed[stacks], self.state.stacks[stacks])

    def would_take_back(self, rows: Rows, actions: Ints) -> Bools:
        stacks = self._index_stacks(rows, (actions - m.MINE_WOOD) % m.ITEMS)
        mines = (actions >= m.MINE_WOOD) & (actions < m.PLACE_WOOD)
        return mines & (self.state.stacks[stacks] <= self.placed[stacks])

    @contextmanager
    def hide_entries(self, rows: Rows) -> Iterator[None]:
        state, rows = self.state, rows[self.has_entries[rows]]
        hidden = np.minimum(self.placed[rows], state.stacks[rows])
        hidden_counts = hidden.sum((2, 3))
        state.stacks[rows] -= hidden
        state.counts[rows, m.LYING : m.CELLS] -= hidden_counts
        try:
            yield
        finally:
            state.stacks[rows] += hidden
            state.counts[rows, m.LYING : m.CELLS] += hidden_counts

    def _index_stacks(self, rows: Rows, items: Ints) -> tuple[Ints, ...]:
        """Return the index of each row's stack of its item, on the agent's cell."""
        return rows, items, self.state.y[rows], self.state.x[rows]
