"""Turns a checked tree into a flat table of instructions.

An instruction is `[op, line, *operands]`. An operand that is not negative is its own value, and
`~i` is the value in slot `i`. There is no recursion, so every variable, loop counter and return
address has a fixed slot, and a procedure's slots lie above those of all that it calls.
"""

from array import array
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from pga.core.vocabulary import COMPARISONS, Vocabulary
from pga.lang import tree
from pga.lang.check import sort_callees_first
from pga.lang.faults import Faults


class Op(IntEnum):
    HALT = 0
    REACH = 1  # counts a statement
    SET = 2  # slot, value
    JUMP = 3  # address
    COUNT_DOWN = 4  # slot, address to leave by at zero
    BEGIN_PASS = 5  # slot for the number of subtasks so far
    END_PASS = 6  # the same slot
    TEST = 7  # source, comparison, number, address if true, address if false, symbols
    SUBTASK = 8  # the goal
    ACHIEVE = 9  # which of the condition_table


Scope = dict[str, int]  # the slot of each variable


class Code(NamedTuple):
    instructions: array[int]  # int32 rows of `width` values; the program starts at the first
    width: int
    slots: int
    condition_table: list[tuple[tree.Condition, Scope]]  # of its `achieve` statements


def compile_module(module: tree.Module, vocabulary: Vocabulary) -> Code:
    entry = module.entry()
    assert entry is not None, "the tree must be checked first"
    compiler = _Compiler(vocabulary)
    start = _Label()
    compiler.emit(Op.JUMP, start)
    for procedure in sort_callees_first(module, Faults("")):
        compiler.procedure(procedure)
    if module.statements:
        compiler.procedure(entry)
    routine = compiler.routines[entry.name]
    compiler.mark(start)
    compiler.jump_and_return(routine.start, routine.return_slot, [])
    compiler.emit(Op.HALT)

    width = 2 + max(5 + vocabulary.query_width, vocabulary.goal_width)
    instructions = array("i")
    for row in compiler.rows:
        instructions.extend([part.address if isinstance(part, _Label) else part for part in row])
        instructions.extend([0] * (width - len(row)))
    return Code(instructions, width, routine.end_slot, compiler.condition_table)


@dataclass
class _Label:
    address: int = -1


class _Routine(NamedTuple):
    start: _Label
    return_slot: int  # the parameters follow it
    end_slot: int


class _Compiler:
    """`free` is the first slot that nothing live is using."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.rows: list[tuple[int | _Label, ...]] = []
        self.routines: dict[str, _Routine] = {}
        self.condition_table: list[tuple[tree.Condition, Scope]] = []
        self.line = 0
        self.slots = 0  # how many the procedure at hand needs

    def emit(self, op: Op, *operands: int | _Label) -> None:
        self.rows.append((op.value, self.line, *operands))

    def mark(self, label: _Label) -> _Label:
        label.address = len(self.rows)
        return label

    def first_free_slot(self, procedure: tree.Procedure) -> int:
        calls = (call for call in tree.walk(procedure.body) if isinstance(call, tree.Call))
        callees = (self.routines[call.name] for call in calls if call.name in self.routines)
        return max((callee.end_slot for callee in callees), default=0)

    def procedure(self, procedure: tree.Procedure) -> None:
        start, return_slot = self.mark(_Label()), self.first_free_slot(procedure)
        scope = {name.text: return_slot + 1 + i for i, name in enumerate(procedure.parameters)}
        self.slots = 0
        self.block(procedure.body, scope, return_slot + 1 + len(scope))
        self.emit(Op.JUMP, ~return_slot)
        self.routines[procedure.name] = _Routine(start, return_slot, self.slots)

    def jump_and_return(self, start: _Label, return_slot: int, values: list[int]) -> None:
        for slot, value in enumerate(values, return_slot + 1):
            self.emit(Op.SET, slot, value)
        self.emit(Op.SET, return_slot, len(self.rows) + 2)
        self.emit(Op.JUMP, start)

    def block(self, block: tree.Block, scope: Scope, free: int) -> None:
        self.slots = max(self.slots, free)
        for statement in block:
            self.line = statement.place.line
            self.emit(Op.REACH)
            self.statement(statement, scope, free)

    def statement(self, statement: tree.Statement, scope: Scope, free: int) -> None:
        inside, after = _Label(), _Label()
        match statement:
            case tree.Call(name, arguments):
                values = [self.value(argument, scope) for argument in arguments]
                if routine := self.routines.get(name):
                    self.jump_and_return(routine.start, routine.return_slot, values)
                else:
                    self.emit(Op.SUBTASK, self.vocabulary.subtask_names.index(name), *values)
            case tree.Achieve(condition):
                self.emit(Op.ACHIEVE, len(self.condition_table))
                self.condition_table.append((condition, scope))
            case tree.If(branches, otherwise):
                for branch in branches:
                    taken, skipped, self.line = _Label(), _Label(), branch.place.line
                    self.condition(branch.condition, scope, taken, skipped)
                    self.mark(taken)
                    self.block(branch.body, scope, free)
                    self.emit(Op.JUMP, after)
                    self.mark(skipped)
                self.block(otherwise, scope, free)
            case tree.While(condition, body):
                again = self.mark(_Label())
                self.condition(condition, scope, inside, after)
                self.mark(inside)
                self.emit(Op.BEGIN_PASS, free)
                self.block(body, scope, free + 1)
                self.line = statement.place.line
                self.emit(Op.END_PASS, free)
                self.emit(Op.JUMP, again)
            case tree.Repeat(times, body):
                self.emit(Op.SET, free, self.value(times, scope))
                self.mark(inside)
                self.emit(Op.COUNT_DOWN, free, after)
                self.block(body, scope, free + 1)
                self.emit(Op.JUMP, inside)
            case tree.For(variable, choices, body):
                # The body is called once for each value, so nested loops do not multiply code.
                for choice in choices:
                    self.jump_and_return(inside, free, [self.value(choice, scope)])
                self.emit(Op.JUMP, after)
                self.mark(inside)
                self.block(body, scope | {variable.text: free + 1}, free + 2)
                self.emit(Op.JUMP, ~free)
        self.mark(after)

    def condition(self, condition: tree.Condition, scope: Scope, yes: _Label, no: _Label) -> None:
        match condition:
            case tree.Query(source, subjects, comparison, number):
                self.line = condition.place.line or self.line
                self.emit(
                    Op.TEST,
                    list(self.vocabulary.sources).index(source),
                    COMPARISONS[comparison or ">"],
                    self.value(number, scope) if number else 0,
                    yes,
                    no,
                    *(self.value(subject, scope) for subject in subjects),
                )
            case tree.Brackets(operand):
                self.condition(operand, scope, yes, no)
            case tree.Not(operand):
                self.condition(operand, scope, no, yes)
            case tree.AllOf(operands) | tree.AnyOf(operands):
                for operand in operands[:-1]:
                    undecided = _Label()
                    ways = (
                        (undecided, no) if isinstance(condition, tree.AllOf) else (yes, undecided)
                    )
                    self.condition(operand, scope, *ways)
                    self.mark(undecided)
                self.condition(operands[-1], scope, yes, no)

    def value(self, value: tree.Value, scope: Scope) -> int:
        if isinstance(value, tree.Number):
            return value.value
        if value.text in scope:
            return ~scope[value.text]
        return self.vocabulary.symbol_names.index(self.vocabulary.symbol(value.text) or "")
