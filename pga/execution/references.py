"""Stand-ins for the learned modules, to show what each of them contributes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Rows
from pga.core.world import Solved, Worlds
from pga.lang.conditions import evaluate_comparison
from pga.utils.errors import PgaError


class Oracle:
    """A `Perceiver`, `Counter` and `FactPerceiver` that reads the simulator's own state."""

    def answer(self, worlds: Worlds, rows: Rows, queries: Ints) -> Bools:
        return np.asarray(
            evaluate_comparison(self.count(worlds, rows, queries[:, 0]), *queries[:, 1:3].T)
        )

    def count(self, worlds: Worlds, rows: Rows, quantities: Ints) -> Array:
        return worlds.counts[rows, quantities]

    def survey(self, worlds: Worlds, rows: Rows) -> Callable[[Ints], Bools]:
        return partial(worlds.facts, rows)


class Expert:
    """A `Controller` that follows a shortest path."""

    def act(self, worlds: Worlds, rows: Rows, goals: Ints, noise: Array) -> Ints:
        return expert_actions(worlds, rows, goals)


def expert_actions(worlds: Worlds, rows: Rows, goals: Ints) -> Ints:
    if not isinstance(worlds, Solved):
        raise PgaError("this world has no expert")
    return worlds.expert_actions(rows, goals)


class Random:
    """A `Controller` that gives every action the same chance."""

    def act(self, worlds: Worlds, rows: Rows, goals: Ints, noise: Array) -> Ints:
        return (noise * len(worlds.spaces.actions)).astype(np.int64)
