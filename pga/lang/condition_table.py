"""Numbers the conditions of `achieve`, so that each fits in a goal: `[ACHIEVE, number]`."""

from collections.abc import Sequence
from functools import partial

from pga.core.arrays import Ints
from pga.core.vocabulary import ACHIEVE
from pga.lang.conditions import Argument, Condition, ground
from pga.lang.program import Program


class ConditionTable:
    def __init__(self, programs: Sequence[Program]) -> None:
        self.programs = programs
        self.vocabulary = programs[0].vocabulary
        self.conditions: list[Condition] = []
        self._numbers: dict[Condition, int] = {}

    def number(self, program: int, statement: int, slots: Ints) -> int:
        """Of the condition that an `achieve` statement has, given its variables."""

        def value(slot: int, number: bool) -> Argument:
            return int(slots[slot]) if number else self.vocabulary.symbol_names[slots[slot]]

        written, scope = self.programs[program].code.condition_table[statement]
        bound = {name: partial(value, slot) for name, slot in scope.items()}
        condition = ground(written, bound, self.vocabulary)
        if condition not in self._numbers:
            self._numbers[condition] = len(self.conditions)
            self.conditions.append(condition)
        return self._numbers[condition]

    def goal_text(self, goal: Sequence[int]) -> str:
        """Of any goal."""
        if goal[0] == ACHIEVE:
            return f"achieve({self.conditions[goal[1]]})"
        return self.vocabulary.goal_text(goal)
