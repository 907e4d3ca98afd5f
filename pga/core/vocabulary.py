"""The names that a world gives to programs, and the numbers that stand for them in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from pga.utils.errors import PgaError
from pga.utils.files import DATA

NUMBER = "number"  # the one kind of value that belongs to the language and not to a world
ACHIEVE = -1  # in a goal, in place of a subtask: `achieve`, which belongs to the language too
# A comparison is the set of orderings that satisfy it: 1 for less, 2 for equal, 4 for greater.
COMPARISONS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}
OPPOSITES = {
    sign: other
    for sign, orderings in COMPARISONS.items()
    for other, others in COMPARISONS.items()
    if orderings + others == 0b111
}


@dataclass(frozen=True)
class Vocabulary:
    """A world's `vocabulary.yaml`.

    In arrays, a *goal* is `[subtask, *arguments]`, a *quantity* is an index into `quantities`
    and a *query* is `[quantity, comparison, number, source]`, its source indexing `sources`.
    """

    symbols: dict[str, list[str]]
    subtasks: dict[str, list[str]]
    counts: dict[str, list[str]]
    actions: list[str]
    predicates: dict[str, str] = field(default_factory=dict)
    effects: dict[str, list[list[Any]]] = field(default_factory=dict)
    blockers: list[str] = field(default_factory=list)
    # For the planner; docs/repair.md describes them.
    facts: dict[str, list[str]] = field(default_factory=dict)
    needs: dict[str, list[str]] = field(default_factory=dict)
    enables: dict[str, list[list[str]]] = field(default_factory=dict)
    repairs: dict[str, list[str]] = field(default_factory=dict)
    wildcards: dict[str, str] = field(default_factory=dict)
    directory: Path = field(default=Path(), compare=False)  # of the world's other data

    def __post_init__(self) -> None:
        for name in self.counts:
            kinds = {kind for each in self.parameters(name) for kind in each}
            if not kinds or not kinds <= self.symbols.keys():
                raise PgaError(
                    f"the count '{name}' must take one or more of the kinds in `symbols`; "
                    "for a single number, give it a kind with one symbol"
                )

    @classmethod
    def read(cls, path: Path) -> Vocabulary:
        return cls(**yaml.safe_load(path.read_text(encoding="utf-8")), directory=path.parent)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each symbol, in the order that numbers them."""
        return {symbol: kind for kind, symbols in self.symbols.items() for symbol in symbols}

    @cached_property
    def symbol_names(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def subtask_names(self) -> list[str]:
        return list(self.subtasks)

    @cached_property
    def sources(self) -> dict[str, str]:
        """Every name that can stand before `[`, with the count that it reads."""
        return {name: name for name in self.counts} | self.predicates

    def parameters(self, source: str) -> list[list[str]]:
        """The kinds that each argument of a query can be of."""
        return [kinds.split(" or ") for kinds in self.counts[self.sources[source]]]

    def choices(self, source: str) -> list[list[str]]:
        """The symbols that each argument of a query can be."""
        return [
            [symbol for kind in kinds for symbol in self.symbols[kind]]
            for kinds in self.parameters(source)
        ]

    @cached_property
    def quantities(self) -> list[tuple[str, ...]]:
        """Everything that can be counted, such as ("env", "Gold")."""
        return [(count, *each) for count in self.counts for each in product(*self.choices(count))]

    @cached_property
    def quantity_numbers(self) -> dict[tuple[Any, ...], int]:
        return {quantity: number for number, quantity in enumerate(self.quantities)}

    @cached_property
    def query_width(self) -> int:
        """The most arguments that a query takes."""
        return max(map(len, self.counts.values()))

    @cached_property
    def addends(self) -> list[list[list[int]]]:
        """`[source, argument, symbol]`. Those of a query's arguments add up to its quantity."""
        numbers, table = self.quantity_numbers, []
        for source, count in self.sources.items():
            table.append([[0] * len(self.kinds) for _ in range(self.query_width)])
            first = [symbols[0] for symbols in self.choices(source)]
            for i, symbols in enumerate(self.choices(source)):
                base = numbers[count, *first] if i else 0
                for symbol in symbols:
                    number = numbers[count, *first[:i], symbol, *first[i + 1 :]]
                    table[-1][i][self.symbol_names.index(symbol)] = number - base
        return table

    @cached_property
    def goal_width(self) -> int:
        return 1 + max(1, *map(len, self.subtasks.values()))

    @cached_property
    def fact_width(self) -> int:
        return 1 + max(map(len, self.facts.values()))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {symbol.lower(): symbol for symbol in self.kinds}

    def symbol(self, name: str) -> str | None:
        """The symbol that `name` spells in any letter case, if there is one."""
        return self._spellings.get(name.lower())

    def bind_effects(self, subtask: str, arguments: Sequence[Any]) -> dict[tuple[Any, ...], int]:
        """Return the change that a subtask is declared to make to each quantity.

        A kind's name in an effect stands for the first of `arguments` that is of that kind.
        """
        bound = dict(reversed(list(zip(self.subtasks[subtask], arguments, strict=False))))
        effects: list[list[Any]] = [
            *self.effects.get(subtask, ()),
            *([*fact, 1] for fact in self.enables.get(subtask, ())),
        ]
        return {
            tuple(bound.get(word, word) for word in words): change for *words, change in effects
        }

    def goal_text(self, goal: Sequence[int]) -> str:
        name = self.subtask_names[goal[0]]
        arguments = (
            str(value) if kind == NUMBER else self.symbol_names[value]
            for kind, value in zip(self.subtasks[name], goal[1:], strict=False)
        )
        return f"{name}({', '.join(arguments)})"

    def query_text(self, query: Sequence[int]) -> str:
        quantity, comparison, number, source = query
        name = list(self.sources)[source]
        text = f"{name}[{', '.join(self.quantities[quantity][1:])}]"
        if name in self.predicates:
            return text
        return f"{text} {list(COMPARISONS)[comparison - 1]} {number}"

    def query_kind(self, quantity: int, source: int) -> str:
        """The group that a query is reported in, such as "env[item]"."""
        kinds = (self.kinds[symbol] for symbol in self.quantities[quantity][1:])
        return f"{list(self.sources)[source]}[{', '.join(kinds)}]"


@cache
def load_vocabulary(world: str = "mining") -> Vocabulary:
    return Vocabulary.read(DATA / "envs" / world / "vocabulary.yaml")
