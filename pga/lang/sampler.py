"""Writes random programs in any vocabulary."""

import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from pga.core.vocabulary import COMPARISONS, NUMBER, Vocabulary
from pga.lang import tree
from pga.utils.errors import PgaError
from pga.utils.settings import Settings, split_commas

CONSTRUCTS = "if", "elif", "else", "while", "repeat", "and", "or", "not"
type Quantity = tuple[str, ...]
type Words = Annotated[list[str], BeforeValidator(split_commas)]


class SamplerConfig(Settings):
    """The distribution of a set of sampled programs. The defaults are those of `train`."""

    count: int = Field(default=4_000, ge=1, le=1_000_000)  # programs
    seed: int = Field(default=0, ge=0)
    min_flows: int = Field(default=1, ge=0)  # `if`, `while` and `repeat` statements
    max_flows: int = Field(default=5, ge=0, le=50)
    min_subtasks: int = Field(default=1, ge=0)  # outside all of those
    max_subtasks: int = Field(default=3, ge=0, le=50)
    max_depth: int = Field(default=3, ge=1, le=10)  # of nested statements
    exclude: Words = Field(default=[])  # keywords, subtasks, queries or symbols that none has
    require: Words = Field(default=[])  # those that each has

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if self.min_flows > self.max_flows or self.min_subtasks > self.max_subtasks:
            raise ValueError("min_flows and min_subtasks may not exceed max_flows and max_subtasks")
        if not self.min_flows + self.min_subtasks:
            raise ValueError("min_flows or min_subtasks must be at least 1")
        for word in set(self.exclude) & set(self.require):
            raise ValueError(f"{word!r} is both excluded and required")
        return self


@dataclass(frozen=True)
class Size:
    """Ranges, both ends included."""

    flows: tuple[int, int]  # `if`, `while` and `repeat` statements
    plain: tuple[int, int]  # subtasks outside all of them


SHORT = Size(flows=(0, 1), plain=(0, 2))  # one or two subtasks in all, and at most one `if`


class Sampler:
    def __init__(
        self, vocabulary: Vocabulary, counts: Sequence[Sequence[int]], extent: int, seed: int
    ) -> None:
        """`counts` `[worlds, Q]` come from generated worlds, so that conditions go both ways."""
        self.vocabulary = vocabulary
        self.extent = extent
        self.random = random.Random(seed)
        columns = zip(vocabulary.quantities, zip(*counts, strict=True), strict=True)
        self.seen = {quantity: seen for quantity, seen in columns if len(set(seen)) > 1}
        self.predicates = {count: name for name, count in vocabulary.predicates.items()}
        self.max_depth = 3
        self.excluded: set[str] = set()
        self.flow_weights = {"if": 5, "while": 3, "repeat": 2}

    def restrict(self, excluded: Collection[str], max_depth: int) -> None:
        """Write no program that has one of the words `excluded`, or nests past `max_depth`."""
        self.excluded, self.max_depth = set(excluded), max_depth
        self.seen = {key: seen for key, seen in self.seen.items() if self.excluded.isdisjoint(key)}
        self.predicates = {
            key: name for key, name in self.predicates.items() if name not in excluded
        }
        if not any(map(self.weight, self.vocabulary.subtasks)):
            raise PgaError("every subtask is excluded")
        calls = (self.subtask() for _ in range(1_000))
        can_loop = any(
            quantity in self.seen for call in calls for quantity, _ in self.effects(call)
        )
        for name, is_possible in {"if": self.seen, "while": can_loop, "repeat": True}.items():
            if name in excluded or not is_possible:
                self.flow_weights[name] = 0

    def allows(self, word: str, probability: float) -> bool:
        return word not in self.excluded and self.chance(probability)

    def module(self, size: Size) -> tree.Module:
        return tree.Module((tree.Procedure("run", (), self.program(size)),), ())

    def program(self, size: Size) -> tree.Block:
        if size == SHORT:
            return self.short()
        flows, plain = self.random.randint(*size.flows), self.random.randint(*size.plain)
        return self.block(flows, plain, 1)

    def short(self) -> tree.Block:
        """One of five shapes. In the three with an `if`, the condition decides what is done."""
        one, other = self.subtask(), self.subtask()
        branches = (tree.Branch(self.condition(), (one,)),)
        shapes: list[tree.Block] = [
            (one,),
            (one, other),
            (tree.If(branches), other),
            (other, tree.If(branches)),
            (tree.If(branches, (other,)),),
        ]
        return self.random.choice(shapes)

    def block(self, flows: int, plain: int, depth: int) -> tree.Block:
        statements: list[tree.Statement] = [self.step() for _ in range(plain)]
        writers: list[Callable[[int, int], tree.Statement]] = [self.choice, self.loop, self.repeat]
        while flows and any(self.flow_weights.values()):
            nests = depth < self.max_depth and self.chance(0.4)
            nested = self.random.randint(0, min(flows - 1, 2)) if nests else 0
            flow = self.random.choices(writers, [*self.flow_weights.values()])[0]
            statements.append(flow(nested, depth))
            flows -= 1 + nested
        self.random.shuffle(statements)
        return tuple(statements)

    def body(self, flows: int, depth: int) -> tree.Block:
        return self.block(flows, self.random.randint(0 if flows else 1, 2), depth + 1)

    def choice(self, flows: int, depth: int) -> tree.If:
        branches = [tree.Branch(self.condition(), self.body(flows, depth))]
        while self.allows("elif", 0.2):
            branches.append(tree.Branch(self.condition(), self.body(0, depth)))
        return tree.If(tuple(branches), self.body(0, depth) if self.allows("else", 0.45) else ())

    def repeat(self, flows: int, depth: int) -> tree.Repeat:
        return tree.Repeat(tree.Number(self.random.randint(2, 4)), self.body(flows, depth))

    def loop(self, flows: int, depth: int) -> tree.While:
        """A `while` with one subtask that moves its count towards the end of the loop."""
        driver, quantity, comparison = self.driver()
        body = [driver, *self.block(flows, self.random.randint(0, 1), depth + 1)]
        self.random.shuffle(body)
        return tree.While(self.query(quantity, comparison), tuple(body))

    def driver(self) -> tuple[tree.Call, Quantity, str]:
        """A subtask, with a quantity and a comparison that repeating it will make false."""
        while True:
            call = self.subtask()
            if changes := [each for each in self.effects(call) if each[0] in self.seen]:
                quantity, change = self.random.choice(changes)
                return (
                    call,
                    quantity,
                    self.random.choice(["<", "<="] if change > 0 else [">", ">="]),
                )

    def effects(self, call: tree.Call) -> list[tuple[Quantity, int]]:
        arguments = [getattr(value, "text", None) for value in call.arguments]
        effects = self.vocabulary.bind_effects(call.name, arguments).items()
        return [
            (quantity, change)
            for quantity, change in effects
            if quantity[0] in self.vocabulary.counts
        ]

    def condition(self) -> tree.Condition:
        if self.chance(0.15):
            operands = self.atom(), self.atom()
            if (word := "and" if self.chance(0.5) else "or") not in self.excluded:
                return tree.AllOf(operands) if word == "and" else tree.AnyOf(operands)
        return self.atom()

    def atom(self) -> tree.Condition:
        count, *symbols = quantity = self.random.choice(list(self.seen))
        if count in self.predicates and 0 in self.seen[quantity] and self.chance(0.4):
            query = tree.Query(self.predicates[count], tuple(map(tree.Name, symbols)))
            return tree.Not(query) if self.allows("not", 0.3) else query
        return self.query(quantity, self.random.choice(list(COMPARISONS)))

    def query(self, quantity: Quantity, comparison: str) -> tree.Query:
        (count, *symbols), seen = quantity, self.seen[quantity]
        always_the_same = {"<": min(seen), ">=": min(seen), ">": max(seen), "<=": max(seen)}
        while (number := self.random.choice(seen)) == always_the_same.get(comparison):
            pass
        return tree.Query(count, tuple(map(tree.Name, symbols)), comparison, tree.Number(number))

    def step(self) -> tree.Statement:
        """What stands for one subtask in a block."""
        return self.subtask()

    def subtask(self) -> tree.Call:
        names = list(self.vocabulary.subtasks)
        return self.call(self.random.choices(names, list(map(self.weight, names)))[0])

    def weight(self, subtask: str) -> float:
        """A subtask without arguments has only one form, so it would soon be repetitive."""
        kinds = self.vocabulary.subtasks[subtask]
        if subtask in self.excluded or not all(
            kind == NUMBER or self.list_symbols(kind) for kind in kinds
        ):
            return 0
        return 3 if kinds else 1

    def list_symbols(self, kind: str) -> list[str]:
        return [symbol for symbol in self.vocabulary.symbols[kind] if symbol not in self.excluded]

    def call(self, name: str) -> tree.Call:
        return tree.Call(name, tuple(map(self.value, self.vocabulary.subtasks[name])))

    def value(self, kind: str) -> tree.Value:
        if kind == NUMBER:
            return tree.Number(self.random.randint(1, self.extent))
        return tree.Name(self.random.choice(self.list_symbols(kind)))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability
