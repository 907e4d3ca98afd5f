"""Finds every way in which a grammar of word patterns matches. docs/english.md has the notation.

It is a memoised descent and not lark's Earley parser, because the patterns are nested choices
that users write as data, and taught phrases join them while it runs.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from pga.english.words import Words
from pga.utils.errors import PgaError

Bindings = frozenset[tuple[str, Any]]
Matches = set[tuple[Bindings, int]]  # each with the place where it ends
Terminal = Callable[[Words, int], Iterable[tuple[Any, int]]]
NOTHING: Bindings = frozenset()
MAX_MATCHES = 2_000  # of one rule at one place


class Node(NamedTuple):
    """What a rule with tagged patterns matched."""

    tag: str
    bindings: Bindings

    def get(self, name: str, default: Any = None) -> Any:
        return next((value for key, value in self.bindings if key == name), default)

    def walk(self) -> Iterator[Node]:
        """Itself and all within it, in the order of their names."""
        yield self
        for _, value in sorted(self.bindings, key=lambda pair: pair[0]):
            if isinstance(value, Node):
                yield from value.walk()


class Slot(NamedTuple):
    name: str
    rule: str


class Choice(NamedTuple):
    words: frozenset[str]  # the options that are a single word
    others: tuple[Pattern, ...]


Pattern = tuple[str | Slot | Choice | Bindings, ...]
Rules = dict[str, list[tuple[str, Pattern]]]  # a pattern whose tag is "" only passes on bindings


class TooManyReadingsError(PgaError):
    pass


@cache
def compile_pattern(text: str) -> Pattern:
    pieces = iter(re.findall(r"\{.*?}|<\w+=.*?>(?= |$|[]|)])|\\.|[][()|]|[^][()|\s]+", text))

    def options(closing: str) -> list[Pattern]:
        found: list[list[Any]] = [[]]
        for piece in pieces:
            if piece == closing:
                break
            if piece == "|":
                found.append([])
            elif piece in "([":
                found[-1].append(_choice(options(")") if piece == "(" else [*options("]"), ()]))
            elif piece[0] == "{":
                found[-1].append(Slot(*piece[1:-1].rpartition(":")[::2]))
            elif piece[0] == "<":
                name, _, value = piece[1:-1].partition("=")
                found[-1].append(frozenset({(name, int(value) if value.isdigit() else value)}))
            else:
                found[-1].append(piece.removeprefix("\\"))
        return list(map(tuple, found))

    whole = options("")
    return whole[0] if len(whole) == 1 else (_choice(whole),)


def _choice(options: list[Pattern]) -> Choice:
    words = {each[0] for each in options if len(each) == 1 and isinstance(each[0], str)}
    others = (each for each in options if len(each) != 1 or each[0] not in words)
    return Choice(frozenset(words), tuple(others))


def walk_pattern(pattern: Pattern) -> Iterator[str | Slot | Bindings]:
    """Yield every part of `pattern`, through all of its choices."""
    for part in pattern:
        if isinstance(part, Choice):
            yield from part.words
            for option in part.others:
                yield from walk_pattern(option)
        else:
            yield part


def literals(pattern: Pattern) -> Iterator[str]:
    return (part for part in walk_pattern(pattern) if isinstance(part, str))


class Chart:
    """The matches in one run of words."""

    def __init__(self, rules: Rules, terminals: dict[str, Terminal], words: Words) -> None:
        self.rules, self.terminals, self.words = rules, terminals, words
        self._known: dict[tuple[str, int], set[tuple[Any, int]]] = {}

    def whole(self, rule: str) -> list[Node]:
        found = (value for value, end in self.rule(rule, 0) if end == len(self.words))
        return list(found)

    def rule(self, name: str, start: int) -> set[tuple[Any, int]]:
        if (name, start) not in self._known:
            found = (
                set(self.terminals[name](self.words, start)) if name in self.terminals else set()
            )
            for tag, pattern in self.rules.get(name, ()):
                for bindings, end in self._match(pattern, {(NOTHING, start)}):
                    node = Node(tag, bindings)
                    found.add((node.get("it") if tag == "same" else node if tag else bindings, end))
            if len(found) > MAX_MATCHES:
                raise TooManyReadingsError
            self._known[name, start] = found
        return self._known[name, start]

    def _match(self, pattern: Pattern, matches: Matches) -> Matches:
        for part in pattern:
            if not (matches := self._step(part, matches)):
                break
        return matches

    def _step(self, part: str | Slot | Choice | Bindings, matches: Matches) -> Matches:
        if isinstance(part, frozenset):
            return {(bound | part, at) for bound, at in matches}
        if isinstance(part, Slot):
            return {
                (bound | _bind(part.name, value), end)
                for bound, at in matches
                for value, end in self.rule(part.rule, at)
            }
        words, expected = self.words, (part,) if isinstance(part, str) else part.words
        found = {
            (bound, at + 1) for bound, at in matches if at < len(words) and words[at] in expected
        }
        for option in part.others if isinstance(part, Choice) else ():
            found |= self._match(option, matches)
        return found


def _bind(name: str, value: Any) -> Bindings:
    """A rule without tags hands its bindings on, with the slot's name added to theirs."""
    if isinstance(value, frozenset):
        return frozenset((key + name, each) for key, each in value) if name else value
    return frozenset({(name, value)})
