"""The constructs that a program uses, to keep sampled programs within those of given ones."""

from collections.abc import Iterator

from pga.lang import tree
from pga.lang.printer import format_value
from pga.lang.program import Program

type Feature = tuple[object, ...]


def list_features(program: Program) -> set[Feature]:
    """Return its statements and their nesting, subtasks, queries, operators and arguments."""
    blocks = (program.tree.statements, *(procedure.body for procedure in program.tree.procedures))
    features = {feature for block in blocks for feature in _walk_block(program, block, ())}
    return features | ({("procedures",)} if len(program.tree.procedures) > 1 else set())


def _walk_block(program: Program, block: tree.Block, parents: tuple[str, ...]) -> Iterator[Feature]:
    vocabulary = program.vocabulary
    for statement in block:
        kind = type(statement).__name__
        yield "statement", *parents[-1:], kind
        yield "depth", len(parents)
        conditions, bodies = list[tree.Condition](), list[tree.Block]()
        match statement:
            case tree.Call(name, arguments) if name in vocabulary.subtasks:
                yield "subtask", name
                for index, argument in enumerate(arguments):
                    yield "argument", name, index, format_value(argument, vocabulary)
            case tree.If(branches, otherwise):
                yield "branches", len(branches) > 1, bool(otherwise)
                conditions += (branch.condition for branch in branches)
                bodies += (*(branch.body for branch in branches), otherwise)
            case tree.While(condition, body):
                conditions, bodies = [condition], [body]
            case tree.Repeat(times, body):
                yield "times", format_value(times, vocabulary)
                bodies = [body]
            case tree.For(body=body):
                bodies = [body]
        for condition in conditions:
            yield from _walk_condition(program, condition)
        for body in bodies:
            yield from _walk_block(program, body, (*parents, kind))


def _walk_condition(program: Program, condition: tree.Condition) -> Iterator[Feature]:
    match condition:
        case tree.Query(source, subjects, comparison, number):
            yield (
                "query",
                source,
                *(format_value(subject, program.vocabulary) for subject in subjects),
            )
            yield "comparison", comparison
            yield "threshold", number and format_value(number, program.vocabulary)
        case tree.Brackets(operand):
            yield from _walk_condition(program, operand)
        case tree.Not(operand):
            yield "operator", "not"
            yield from _walk_condition(program, operand)
        case tree.AllOf(operands) | tree.AnyOf(operands):
            yield "operator", type(condition).__name__
            for operand in operands:
                yield from _walk_condition(program, operand)
