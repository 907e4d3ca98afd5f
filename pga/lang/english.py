"""The describer: words a program as an English instruction, differently for each seed."""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import yaml

from pga.core.streams import derive_key
from pga.core.vocabulary import OPPOSITES, Vocabulary
from pga.lang import tree
from pga.lang.inline import inline_procedures
from pga.lang.printer import format_value
from pga.lang.program import Program
from pga.utils.files import DATA, read_text

NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
MAX_CLAUSES = 3  # subtasks in one sentence


def describe(program: Program, seed: int = 0) -> str:
    """The text depends only on the seed and on the program's canonical form."""
    describer = _Describer(program.vocabulary, derive_key("english", seed, program.canonical))
    return describer.sentences(inline_procedures(program))


@cache
def _phrases(directory: Path) -> dict[str, Any]:
    files = DATA / "envs" / "english.yaml", directory / "english.yaml"
    general, own = (yaml.safe_load(read_text(file, 1_000_000)) for file in files)
    return general | own


@cache
def _zipf(count: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, count + 1)))


class _Describer:
    def __init__(self, vocabulary: Vocabulary, key: int) -> None:
        self.vocabulary = vocabulary
        self.phrases = _phrases(vocabulary.directory)
        self.random = random.Random(key)

    def sentences(self, block: tree.Block) -> str:
        parts = list(self.parts(block))
        sentences, follows_open_if = [], False
        for index, (statement, (opening, *others)) in enumerate(parts):
            if len(parts) > 1 and self.chance(0.35):
                place = "first" if index == 0 else "last" if index == len(parts) - 1 else "next"
                opening = f"{self.phrase(place)} {opening}"
            elif follows_open_if and others:  # or its "otherwise" could cover both conditions
                opening = f"{self.phrases['control']['next'][0]} {opening}"
            follows_open_if = isinstance(statement, tree.If) and not statement.otherwise
            sentences += [opening, *others]
        return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)

    def parts(self, block: tree.Block) -> Iterator[tuple[tree.Statement, list[str]]]:
        """Yield each control flow, and the start of each run of subtasks, with its sentences."""
        for plain, group in groupby(block, lambda each: isinstance(each, tree.Call)):
            statements = list(group)
            while plain and statements:
                taken = self.random.randint(1, MAX_CLAUSES)
                run, statements = statements[:taken], statements[taken:]
                if len(run) == 2 and self.chance(0.3):
                    first, second = (self.clauses([call]) for call in run)
                    yield run[0], [self.phrase("reversed", first=first, second=second)]
                else:
                    yield run[0], [self.clauses(run)]
            yield from ((statement, list(self.flow(statement))) for statement in statements)

    def flow(self, statement: tree.Statement) -> Iterator[str]:
        match statement:
            case tree.If(branches, otherwise):
                for index, branch in enumerate(branches):
                    yield self.tested("elif" if index else "if", branch.condition, branch.body)
                if otherwise:
                    yield self.governed("else", otherwise)
            case tree.Achieve(condition):
                yield self.phrase("achieve", holds=self.condition(condition, True))
            case tree.While(condition, body):
                yield self.tested("while", condition, body)
            case tree.Repeat(tree.Number(times), body):
                adverb = {1: "once", 2: "twice"}.get(times) or f"{self.number(times)} times"
                yield self.governed("repeat", body, times=adverb)

    def tested(self, kind: str, condition: tree.Condition, body: tree.Block) -> str:
        holds, fails = self.condition(condition, True), self.condition(condition, False)
        return self.governed(kind, body, holds=holds, fails=fails)

    def governed(self, kind: str, body: tree.Block, **words: str) -> str:
        if len(body) > MAX_CLAUSES or not all(isinstance(each, tree.Call) for each in body):
            passage = self.phrase(
                "passage", sentences=self.sentences(body), close=self.phrase("close")
            )
            return self.phrase(kind, body=passage, **words)
        # After several subtasks, a reader could not tell how many of them the condition governs.
        after = len(body) == 1 and self.chance(0.4)
        return self.phrase(f"{kind} after" if after else kind, body=self.clauses(body), **words)

    def clauses(self, calls: Sequence[tree.Statement]) -> str:
        return self.phrase("and then").join(map(self.subtask, calls))

    def subtask(self, call: tree.Statement) -> str:
        assert isinstance(call, tree.Call)
        arguments = (
            each.value if isinstance(each, tree.Number) else self.names(each)[0]
            for each in call.arguments
        )
        return self.choose(self.phrases["subtasks"][call.name]).format(*arguments)

    def condition(self, condition: tree.Condition, holds: bool, within: str = "") -> str:
        """With `holds` false, its opposite. `within` is what joins it to its neighbours."""
        match condition:
            case tree.Query():
                return self.query(condition, holds)
            case tree.Not(operand) | tree.Brackets(operand):
                return self.condition(operand, holds != isinstance(condition, tree.Not), within)
            case tree.AllOf(operands) | tree.AnyOf(operands):
                joint = " and " if isinstance(condition, tree.AllOf) == holds else " or "
                text = joint.join(self.condition(each, holds, joint) for each in operands)
                return text if within in ("", joint) else f"({text})"

    def query(self, query: tree.Query, holds: bool) -> str:
        if query.comparison and isinstance(query.number, tree.Number):
            comparison = query.comparison if holds else OPPOSITES[query.comparison]
            template = self.choose(self.phrases["amounts"][comparison])
            amount = template.format(n=self.number(query.number.value))
            several = query.number.value != 1 or not template.endswith("{n}")
        else:
            amount, several = "some" if holds else "no", True
        one, many = self.names(query.subjects[0])
        template = self.choose(self.phrases["counts"][self.vocabulary.sources[query.source]])
        be = "are" if several and many != one else "is"
        return template.format(amount=amount, things=many if several else one, be=be)

    def names(self, symbol: tree.Value) -> list[str]:
        return self.choose(self.phrases["symbols"][format_value(symbol, self.vocabulary)])

    def number(self, value: int) -> str:
        return NUMBER_WORDS[value] if value < len(NUMBER_WORDS) and self.chance(0.4) else str(value)

    def phrase(self, kind: str, **words: str) -> str:
        return self.choose(self.phrases["control"][kind]).format(**words)

    def choose[T](self, options: Sequence[T]) -> T:
        """Earlier ones are commoner, by Zipf's law."""
        return self.random.choices(options, cum_weights=_zipf(len(options)))[0]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability
