"""Tells whether programs behave alike, by running them on made-up counts."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, zip_longest

import numpy as np

from pga.core.arrays import Ints
from pga.core.vocabulary import ACHIEVE
from pga.lang.condition_table import ConditionTable
from pga.lang.conditions import failing
from pga.lang.interpreter import BytecodeTable, Event, Interpreter
from pga.lang.program import Program
from pga.repair.domain import Domain

STARTS, SUBTASKS = 400, 120  # more subtasks are followed where the programs name large numbers


def has_same_behaviour(first: Program, second: Program) -> bool:
    """Whether they issue the same subtasks from each of many starts. Nothing is ever blocked, and
    each subtask has its declared effects, so this is stricter than any real world."""
    if first.canonical == second.canonical:
        return True
    named = _list_numbers(first, second)
    starts, length = _starts(first, named), SUBTASKS + max([0, *named]) ** 2
    names: dict[object, int] = {}
    steps = zip_longest(*(_issued(each, starts, names) for each in (first, second)))
    return all(np.array_equal(ours, theirs) for ours, theirs in islice(steps, length))


def can_issue_subtask(program: Program) -> bool:
    """Whether `program` issues a subtask from any of many starts."""
    names: dict[object, int] = {}
    next(_issued(program, _starts(program, _list_numbers(program)), names))
    return bool(names.keys() - {"endless"})


def _list_numbers(*programs: Program) -> list[int]:
    text = "".join(program.canonical for program in programs)
    return sorted({int(number) for number in re.findall(r"\b\d+\b", text)})


def _starts(program: Program, named: list[int]) -> Ints:
    """Small counts, and those around every number that is named."""
    near = [max(0, number + step) for number in named for step in (-1, 0, 1)]
    random, shape = np.random.default_rng(0), (STARTS, len(program.vocabulary.quantities))
    return np.where(
        random.random(shape) < 0.5,
        random.choice([0, 0, 1, 2, 3], shape),
        random.choice([0, 1, 5, *near], shape),
    )


def _issued(program: Program, starts: Ints, names: dict[object, int]) -> Iterator[Ints]:
    """At each step, the number in `names` of what each start comes to, or -1 once it has ended."""
    vocabulary, counts, rows = program.vocabulary, starts.copy(), np.arange(len(starts))
    domain, numbers, condition_table = (
        Domain(vocabulary),
        vocabulary.quantity_numbers,
        ConditionTable([program]),
    )
    interpreter = Interpreter(BytecodeTable.of([program], repair=True), len(rows))
    interpreter.condition_table = condition_table
    interpreter.start(rows, 0 * rows)

    @cache
    def effect(goal: tuple[int, ...]) -> tuple[int, list[int]]:
        if goal[0] == ACHIEVE:  # it is known by where it holds
            tables = (dict(zip(numbers, start, strict=True)) for start in starts.tolist())
            holds = bytes(
                not failing(condition_table.conditions[goal[1]], each.__getitem__)
                for each in tables
            )
            return names.setdefault(holds, len(names)), [0] * len(numbers)
        changes = [domain.change(domain.subtask(goal), each) for each in numbers]
        return names.setdefault(goal, len(names)), changes

    while len(rows):
        events, issued = interpreter.advance(rows, counts), np.full(len(starts), -1)
        issued[rows[events > Event.DONE]] = names.setdefault("endless", len(names))
        waiting = rows = rows[events == Event.SUBTASK]
        while len(waiting):
            goals = interpreter.machines.goal[waiting]
            alike = (goals == goals[0]).all(1)
            own, waiting = waiting[alike], waiting[~alike]
            issued[own], changes = effect(tuple(goals[0].tolist()))
            counts[own] = (counts[own] + changes).clip(min=0)
        yield issued
