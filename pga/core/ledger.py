"""A record of the lasting work of programs, for worlds in which a repair could take that back."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Rows


class Ledger:
    """This base class records nothing. An entry may follow only from the program's own subtasks and
    from what the agent observes, since the planner reads the ledger as the agent's memory."""

    def get_state_arrays(self) -> Mapping[str, Array]:
        """Return the whole state, as arrays `[N, ...]`."""
        return {}

    def record_subtasks(self, rows: Rows, goals: Ints) -> None:
        """Note that each of `rows` has just done the program's subtask in `goals` `[N, width]`."""

    def would_take_back(self, rows: Rows, actions: Ints) -> Bools:
        """Return whether each of `actions`, if it takes effect, undoes recorded work."""
        return np.zeros(len(rows), bool)

    def hide_entries(self, rows: Rows) -> AbstractContextManager[None]:
        """Within the block, the worlds in `rows` are without the objects that are recorded."""
        return nullcontext()
