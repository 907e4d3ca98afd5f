"""Writes out a program's procedures and `for` loops, which leaves it without variables."""

from collections.abc import Iterator
from dataclasses import replace

from pga.lang import tree
from pga.lang.program import Program
from pga.utils.errors import PgaError

MAX_NODES = 100_000  # a few nested calls can stand for billions
Bindings = dict[str, tree.Value]


def inline_procedures(program: Program) -> tree.Block:
    """Statements that issue the same subtasks: only subtasks, `if`, `while` and `repeat`."""
    entry = program.tree.entry()
    assert entry
    return _Inliner(program).block(entry.body, {})


class _Inliner:
    def __init__(self, program: Program) -> None:
        self.name = program.name
        self.procedures = {procedure.name: procedure for procedure in program.tree.procedures}
        self.nodes = 0

    def block(self, block: tree.Block, bound: Bindings) -> tree.Block:
        return tuple(each for statement in block for each in self.statement(statement, bound))

    def statement(self, statement: tree.Statement, bound: Bindings) -> Iterator[tree.Statement]:
        self.count()
        match statement:
            case tree.Call(name, arguments):
                values = tuple(_value(argument, bound) for argument in arguments)
                if procedure := self.procedures.get(name):
                    names = (parameter.text for parameter in procedure.parameters)
                    yield from self.block(procedure.body, dict(zip(names, values, strict=True)))
                else:
                    yield tree.Call(name, values)
            case tree.Achieve(condition):
                yield tree.Achieve(self.condition(condition, bound))
            case tree.If(branches, otherwise):
                written = (
                    tree.Branch(self.condition(each.condition, bound), self.block(each.body, bound))
                    for each in branches
                )
                yield tree.If(tuple(written), self.block(otherwise, bound))
            case tree.While(condition, body):
                yield tree.While(self.condition(condition, bound), self.block(body, bound))
            case tree.Repeat(times, body):
                yield tree.Repeat(_value(times, bound), self.block(body, bound))
            case tree.For(variable, values, body):
                for value in values:
                    yield from self.block(body, bound | {variable.text: _value(value, bound)})

    def condition(self, condition: tree.Condition, bound: Bindings) -> tree.Condition:
        self.count()
        match condition:
            case tree.Query(_, subjects, _, number):
                number = number and _value(number, bound)
                subjects = tuple(_value(subject, bound) for subject in subjects)
                return replace(condition, subjects=subjects, number=number)
            case tree.Brackets(operand):
                return self.condition(operand, bound)
            case tree.Not(operand):
                return tree.Not(self.condition(operand, bound))
            case tree.AllOf(operands) | tree.AnyOf(operands):
                return type(condition)(tuple(self.condition(each, bound) for each in operands))

    def count(self) -> None:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise PgaError(
                f"{self.name}: with its procedures and `for` loops written out, this program has "
                f"more than the limit of {MAX_NODES:,} statements and conditions"
            )


def _value(value: tree.Value, bound: Bindings) -> tree.Value:
    return bound.get(value.text, value) if isinstance(value, tree.Name) else value
