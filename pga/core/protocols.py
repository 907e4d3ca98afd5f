"""What the runtime asks of an agent's two modules."""

from collections.abc import Callable
from typing import Protocol

from pga.core.arrays import Array, Bools, Ints, Rows, Spaces
from pga.core.world import Worlds


class Observer(Protocol):
    """All of `Worlds` that the learned modules may use."""

    spaces: Spaces

    def observe(self, rows: Rows, goals: Ints | None, out: Array | None = None) -> Array:
        """Return observations `[len(rows), spaces.size]` that show `goals`, as `Worlds` does."""


class Perceiver(Protocol):
    def answer(self, worlds: Worlds, rows: Rows, queries: Ints) -> Bools:
        """Whether each query `[quantity, comparison, number, source]` holds."""


class Counter(Protocol):
    def count(self, worlds: Worlds, rows: Rows, quantities: Ints) -> Array:
        """The value of a quantity in each row."""


class FactPerceiver(Protocol):
    def survey(self, worlds: Worlds, rows: Rows) -> Callable[[Ints], Bools]:
        """Looks once, and gives a function that answers as `Worlds.facts` would for these rows."""


class Controller(Protocol):
    def act(self, worlds: Worlds, rows: Rows, goals: Ints, noise: Array) -> Ints:
        """An action for each row. `noise`, uniform in [0, 1), is its only source of chance."""
