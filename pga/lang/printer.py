"""The canonical text of a tree: programs that differ only in spelling print the same."""

from collections.abc import Iterable, Iterator

from pga.core.vocabulary import Vocabulary
from pga.lang import tree

INDENT = "    "
OR, AND, NOT = range(3)  # how tightly each binds


def print_module(module: tree.Module, vocabulary: Vocabulary) -> str:
    printer = _Printer(vocabulary)
    parts = [
        printer.headed(
            f"def {procedure.name}({printer.values(procedure.parameters)})", procedure.body
        )
        for procedure in module.procedures
    ]
    if module.statements:
        parts.append(printer.block(module.statements))
    return "\n".join("".join(f"{line}\n" for line in part) for part in parts)


def format_value(value: tree.Value, vocabulary: Vocabulary) -> str:
    if isinstance(value, tree.Number):
        return str(value.value)
    return vocabulary.symbol(value.text) or value.text


class _Printer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def headed(self, header: str, body: tree.Block) -> Iterator[str]:
        yield f"{header}:"
        yield from (INDENT + line for line in self.block(body))

    def block(self, block: tree.Block) -> Iterator[str]:
        for statement in block:
            match statement:
                case tree.Call(name, arguments):
                    yield f"{name}({self.values(arguments)})"
                case tree.Achieve(condition):
                    yield f"achieve({self.condition(condition)})"
                case tree.If(branches, otherwise):
                    for index, branch in enumerate(branches):
                        header = f"{'elif' if index else 'if'} {self.condition(branch.condition)}"
                        yield from self.headed(header, branch.body)
                    if otherwise:
                        yield from self.headed("else", otherwise)
                case tree.While(condition, body):
                    yield from self.headed(f"while {self.condition(condition)}", body)
                case tree.Repeat(times, body):
                    yield from self.headed(f"repeat({self.value(times)})", body)
                case tree.For(variable, values, body):
                    yield from self.headed(f"for {variable.text} in [{self.values(values)}]", body)

    def condition(self, condition: tree.Condition, around: int = OR) -> str:
        """Brackets appear only where the operator `around` the condition binds tighter."""
        match condition:
            case tree.Query(source, subjects, comparison, number):
                text = f"{source}[{self.values(subjects)}]"
                return f"{text} {comparison} {self.value(number)}" if number else text
            case tree.Brackets(operand):
                return self.condition(operand, around)
            case tree.Not(operand):
                return f"not {self.condition(operand, NOT)}"
            case tree.AllOf(operands) | tree.AnyOf(operands):
                own, word = (AND, " and ") if isinstance(condition, tree.AllOf) else (OR, " or ")
                text = word.join(self.condition(operand, own) for operand in operands)
                return f"({text})" if around > own else text

    def values(self, values: Iterable[tree.Value]) -> str:
        return ", ".join(map(self.value, values))

    def value(self, value: tree.Value) -> str:
        return format_value(value, self.vocabulary)
