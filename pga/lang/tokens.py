"""A program or an English text as the tokens that an end-to-end agent reads."""

import re
from collections.abc import Iterable

from pga.core.instructed import Instruction
from pga.core.vocabulary import Vocabulary
from pga.lang import tree
from pga.lang.english import NUMBER_WORDS
from pga.lang.printer import format_value

ROOT = "<start>"  # the first token of every instruction
_DIGITS = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}


def tokenize_english(text: str) -> Instruction:
    words = re.findall(r"\w+|[^\w\s]", text.lower())
    return Instruction([ROOT, *(_DIGITS.get(word, word) for word in words)], [])


def tokenize_program(module: tree.Module, vocabulary: Vocabulary) -> Instruction:
    """The canonical text without its punctuation, and with `end` where a block ends."""
    writer, entry = _Writer(vocabulary), module.entry()
    assert entry
    writer.block(entry.body, 0)
    for procedure in module.procedures:
        if procedure is not entry:
            head = writer.add("def", 0)
            writer.values(procedure.parameters, writer.add(procedure.name, head))
            writer.body(procedure.body, head)
    return Instruction(writer.tokens, writer.parents)


class _Writer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.tokens, self.parents = [ROOT], [-1]

    def add(self, token: str, parent: int) -> int:
        self.tokens.append(token)
        self.parents.append(parent)
        return len(self.tokens) - 1

    def block(self, block: tree.Block, parent: int) -> None:
        for statement in block:
            match statement:
                case tree.Call(name, arguments):
                    self.values(arguments, self.add(name, parent))
                case tree.If(branches, otherwise):
                    head = parent
                    for index, branch in enumerate(branches):
                        head = self.add("elif" if index else "if", head)
                        self.condition(branch.condition, head)
                        self.block(branch.body, head)
                    self.body(otherwise, self.add("else", head) if otherwise else head)
                case tree.While(condition, body):
                    self.condition(condition, head := self.add("while", parent))
                    self.body(body, head)
                case tree.Repeat(times, body):
                    self.values([times], head := self.add("repeat", parent))
                    self.body(body, head)
                case tree.For(variable, values, body):
                    self.values([variable, *values], head := self.add("for", parent))
                    self.body(body, head)

    def body(self, block: tree.Block, head: int) -> None:
        self.block(block, head)
        self.add("end", head)

    def condition(self, condition: tree.Condition, parent: int, nested: bool = False) -> None:
        match condition:
            case tree.Query(source, subjects, comparison, number):
                self.values(subjects, head := self.add(source, parent))
                if comparison and number:
                    self.add(comparison, head)
                    self.values([number], head)
            case tree.Brackets(operand):
                self.condition(operand, parent, nested)
            case tree.Not(operand):
                self.condition(operand, self.add("not", parent), nested=True)
            case tree.AllOf(operands) | tree.AnyOf(operands):
                word = "and" if isinstance(condition, tree.AllOf) else "or"
                head = self.add("(", parent) if nested else parent
                self.condition(operands[0], head, nested=True)
                for operand in operands[1:]:
                    self.condition(operand, self.add(word, head), nested=True)
                if nested:
                    self.add(")", head)

    def values(self, values: Iterable[tree.Value], parent: int) -> None:
        for value in values:
            self.add(format_value(value, self.vocabulary), parent)
