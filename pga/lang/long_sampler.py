"""Writes programs that run for hundreds of subtasks, with procedures and compound conditions.

Unguarded subtasks would soon use up what any world holds. So each asks first whether there is
anything for it to use, and has a fallback that uses nothing.
"""

from typing import Any

from pga.core.vocabulary import NUMBER
from pga.lang import tree
from pga.lang.sampler import Sampler, Size

PROCEDURES = ("first", "second", "third", "fourth", "fifth")
PROCEDURE = Size(flows=(1, 2), plain=(1, 1))
SPOTS = 5  # cells that one program names; with more, only the largest, emptiest maps would suit it


class LongSampler(Sampler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        subtasks, effects = self.vocabulary.subtasks, self.vocabulary.effects
        self.harmless = [name for name in subtasks if name not in effects]
        taken = [kind for kinds in subtasks.values() for kind in kinds if kind != NUMBER]
        self.kind = max(taken, key=taken.count)  # of symbol that a procedure takes
        self.spots: list[list[int]] = []
        self.parameter: tree.Name | None = None  # of the procedure that is being written

    def module(self, size: Size) -> tree.Module:
        """`size.flows` is the number of loops in `run`, each of which calls procedures."""
        longest = max(map(len, self.vocabulary.subtasks.values()))
        numbers = range(1, self.extent + 1)
        self.spots = [self.random.choices(numbers, k=longest) for _ in range(SPOTS)]
        self.parameter = variable = tree.Name(self.kind)
        procedures = [
            tree.Procedure(f"{name}_job", (variable,), self.program(PROCEDURE))
            for name in PROCEDURES[: self.random.randint(3, len(PROCEDURES))]
        ]
        self.parameter = None

        loops: list[tree.Statement] = []
        symbols = self.vocabulary.symbols[self.kind]
        for number in range(self.random.randint(*size.flows)):
            called = procedures[number % len(procedures)], self.random.choice(procedures)
            calls = tuple(tree.Call(procedure.name, (variable,)) for procedure in called)
            order = tuple(map(tree.Name, self.random.sample(symbols, len(symbols))))
            loops.append(tree.For(variable, order, calls))
        statements = [*loops, *self.block(0, self.random.randint(*size.plain), 1)]
        self.random.shuffle(statements)
        return tree.Module((*procedures, tree.Procedure("run", (), tuple(statements))), ())

    def step(self) -> tree.Statement:
        call = self.subtask()
        if self.parameter and self.chance(0.7):
            kinds = zip(self.vocabulary.subtasks[call.name], call.arguments, strict=True)
            arguments = (self.parameter if kind == self.kind else value for kind, value in kinds)
            call = tree.Call(call.name, tuple(arguments))
        if not (needs := self.needs(call)):
            return call
        fallback = self.call(self.random.choice(self.harmless))
        return tree.If((tree.Branch(_all_of(needs), (call,)),), (fallback,))

    def loop(self, flows: int, depth: int) -> tree.While:
        """Nothing in its body can undo its progress, so it ends."""
        driver, quantity, comparison = self.driver()
        condition = self.query(quantity, comparison)
        body = driver, self.call(self.random.choice(self.harmless))
        needs = [need for need in self.needs(driver) if need != condition]
        return tree.While(_all_of([condition, *needs]), body)

    def needs(self, call: tree.Call) -> list[tree.Condition]:
        return [
            tree.Query(count, (tree.Name(symbol),), ">", tree.Number(0))
            for (count, symbol), change in self.effects(call)
            if change < 0
        ]

    def condition(self) -> tree.Condition:
        joins: list[type[tree.AllOf | tree.AnyOf]] = [tree.AllOf, tree.AnyOf]
        inner, outer = self.random.sample(joins, 2)
        pair: tree.Condition = inner((self.atom(), self.atom()))
        pair = tree.Not(pair) if self.chance(0.25) else pair
        return outer((pair, self.atom())) if self.chance(0.5) else pair

    def weight(self, subtask: str) -> float:
        """Those that use something up for good are rare, so that supplies last."""
        return 1 if sum(each[-1] for each in self.vocabulary.effects.get(subtask, [])) < 0 else 4

    def call(self, name: str) -> tree.Call:
        numbers = map(tree.Number, self.random.choice(self.spots))
        kinds = self.vocabulary.subtasks[name]
        values = (next(numbers) if kind == NUMBER else self.value(kind) for kind in kinds)
        return tree.Call(name, tuple(values))


def _all_of(conditions: list[tree.Condition]) -> tree.Condition:
    return tree.AllOf(tuple(conditions)) if len(conditions) > 1 else conditions[0]
