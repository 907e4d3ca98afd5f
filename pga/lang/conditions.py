"""Conditions as plain data with no variables and no `not`: what `achieve` and a planner work on."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pga.core.vocabulary import COMPARISONS, OPPOSITES, Vocabulary
from pga.lang import tree

Argument = str | int  # a symbol or a number
Subject = tuple[Argument, ...]  # what is asked about: the query's name, then its arguments
SIGNS = {orderings: sign for sign, orderings in COMPARISONS.items()}


def evaluate_comparison(count: Any, comparison: Any, number: Any) -> Any:
    """Whether `count` compares with `number` as asked, for numbers or arrays alike."""
    ordering = 1 * (count >= number) + 1 * (count > number)
    return (comparison >> ordering) & 1 == 1


class Test(NamedTuple):
    subject: Subject  # of a count or a fact; a fact counts as 0 or 1
    comparison: int
    number: int
    predicate: str = ""  # the name that it was written with, if that takes no comparison

    def __str__(self) -> str:
        query = f"{self.predicate or self.subject[0]}[{', '.join(map(str, self.subject[1:]))}]"
        if self.predicate:
            return query if self.comparison == COMPARISONS[">"] else f"not {query}"
        return f"{query} {SIGNS[self.comparison]} {self.number}"

    def is_approached(self, count: int, change: int) -> bool:
        """Whether it fails for `count`, and adding `change` moves the count towards passing it."""
        if not change or evaluate_comparison(count, self.comparison, self.number):
            return False
        if count == self.number:
            return bool(evaluate_comparison(count + change, self.comparison, self.number))
        return (change > 0) == (count < self.number)

    def gaps(self, count: int) -> list[int]:
        """The least change upwards and the least downwards that pass it, where there are such."""
        near = (self.number - 1, self.number, self.number + 1)
        gaps = [
            n - count
            for n in near
            if n >= 0 and evaluate_comparison(n, self.comparison, self.number)
        ]
        return [gap for gap in gaps if gap > 0][:1] + [gap for gap in gaps if gap < 0][-1:]


class Group(NamedTuple):
    joint: str  # "and" or "or"
    parts: tuple[Condition, ...]

    def __str__(self) -> str:
        return f" {self.joint} ".join(
            f"({part})" if isinstance(part, Group) else str(part) for part in self.parts
        )


Condition = Test | Group


def list_tests(condition: Condition) -> list[Test]:
    """Return every test in `condition`."""
    if isinstance(condition, Test):
        return [condition]
    return [test for part in condition.parts for test in list_tests(part)]


def failing(condition: Condition, count: Callable[[Subject], int]) -> list[Test]:
    """The tests that stand in the way first, each of them worth passing; [] if it holds."""
    if isinstance(condition, Test):
        passed = evaluate_comparison(
            count(condition.subject), condition.comparison, condition.number
        )
        return [] if passed else [condition]
    found = []
    for part in condition.parts:
        tests = failing(part, count)
        if bool(tests) == (condition.joint == "and"):
            return tests
        found += tests
    return found


def ground(
    condition: tree.Condition,
    bound: Mapping[str, Callable[[bool], Argument]],
    vocabulary: Vocabulary,
    true: bool = True,
) -> Condition:
    """`bound` gives each variable's value, told whether a number is expected."""

    def value(node: tree.Value, number: bool) -> Any:
        if isinstance(node, tree.Number):
            return node.value
        return bound[node.text](number) if node.text in bound else vocabulary.symbol(node.text)

    match condition:
        case tree.Query(source, subjects, sign, number):
            comparison = sign or ">"
            return Test(
                (
                    vocabulary.sources.get(source, source),
                    *(value(each, False) for each in subjects),
                ),
                COMPARISONS[comparison if true else OPPOSITES[comparison]],
                value(number, True) if number else 0,
                "" if sign else source,
            )
        case tree.Not(operand) | tree.Brackets(operand):
            return ground(operand, bound, vocabulary, true != isinstance(condition, tree.Not))
        case tree.AllOf(operands) | tree.AnyOf(operands):
            joint = "and" if isinstance(condition, tree.AllOf) == true else "or"
            return Group(joint, tuple(ground(each, bound, vocabulary, true) for each in operands))
