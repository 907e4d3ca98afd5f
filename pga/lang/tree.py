"""The typed syntax tree. Trees compare equal wherever in a file they were written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class SourceLocation(NamedTuple):
    """Inside a statement, line 0 stands for the statement's own line."""

    line: int = 0
    column: int = 0

    def on(self, line: int) -> SourceLocation:
        return SourceLocation(self.line or line, self.column)


@dataclass(frozen=True, slots=True)
class Node:
    place: SourceLocation = field(default=SourceLocation(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Name(Node):
    """A symbol, such as `Gold`, or a variable."""

    text: str


@dataclass(frozen=True, slots=True)
class Number(Node):
    value: int


Value = Name | Number


@dataclass(frozen=True, slots=True)
class Query(Node):
    """`source[subjects] comparison number`, or only `source[subjects]` for a predicate."""

    source: str
    subjects: tuple[Value, ...]
    comparison: str | None = None
    number: Value | None = None


@dataclass(frozen=True, slots=True)
class Not(Node):
    operand: Condition


@dataclass(frozen=True, slots=True)
class Brackets(Node):
    operand: Condition


@dataclass(frozen=True, slots=True)
class AllOf(Node):
    operands: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class AnyOf(Node):
    operands: tuple[Condition, ...]


Condition = Query | Not | Brackets | AllOf | AnyOf


@dataclass(frozen=True, slots=True)
class Call(Node):
    """A subtask or a procedure call."""

    name: str
    arguments: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Achieve(Node):
    """A subtask that is given as a state."""

    condition: Condition


@dataclass(frozen=True, slots=True)
class Branch(Node):
    condition: Condition
    body: Block


@dataclass(frozen=True, slots=True)
class If(Node):
    branches: tuple[Branch, ...]  # the `if`, then each `elif`
    otherwise: Block = ()


@dataclass(frozen=True, slots=True)
class While(Node):
    condition: Condition
    body: Block


@dataclass(frozen=True, slots=True)
class Repeat(Node):
    times: Value
    body: Block


@dataclass(frozen=True, slots=True)
class For(Node):
    variable: Name
    values: tuple[Value, ...]
    body: Block


Statement = Call | Achieve | If | While | Repeat | For
Block = tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Procedure(Node):
    name: str
    parameters: tuple[Name, ...]
    body: Block


@dataclass(frozen=True, slots=True)
class Module:
    procedures: tuple[Procedure, ...]
    statements: Block

    def entry(self) -> Procedure | None:
        """What runs: the top-level statements, else `run`, else the only procedure."""
        if self.statements:
            return Procedure("", (), self.statements)
        named_run = (procedure for procedure in self.procedures if procedure.name == "run")
        return next(named_run, self.procedures[0] if len(self.procedures) == 1 else None)


def walk(block: Block) -> Iterator[Statement]:
    """Every statement in a block, at any depth."""
    for statement in block:
        yield statement
        if isinstance(statement, If):
            for branch in statement.branches:
                yield from walk(branch.body)
            yield from walk(statement.otherwise)
        elif not isinstance(statement, Call | Achieve):
            yield from walk(statement.body)


def queries(condition: Condition) -> Iterator[Query]:
    if isinstance(condition, Query):
        yield condition
    else:
        for part in (
            condition.operands if isinstance(condition, AllOf | AnyOf) else [condition.operand]
        ):
            yield from queries(part)
