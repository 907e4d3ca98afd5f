"""Turns a phrase and the program that explains it into a procedure with parameters."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

from pga.core.vocabulary import NUMBER, Vocabulary
from pga.english.grammar import Grammar
from pga.english.library import Behaviour, find_unused_name
from pga.english.words import Words, join_words
from pga.lang import tree
from pga.lang.check import RESERVED
from pga.lang.inline import inline_procedures
from pga.lang.printer import print_module
from pga.lang.program import Program

MAX_NAME = 6  # words


class Mention(NamedTuple):
    value: str | int
    start: int
    end: int


def generalise_phrase(
    phrase: Words,
    program: Program,
    grammar: Grammar,
    label: str,
    taken: list[str],
    literal: bool = False,
) -> tuple[Behaviour, str]:
    """The behaviour, and a call of it that does what `program` does.

    A symbol or number becomes a parameter where the phrase names it once and the program uses it
    for one purpose. So the 2 of "make 2 trips" stays as it is if a trip goes to column 2.
    With `literal`, nothing becomes a parameter.
    """
    vocabulary = program.vocabulary
    body = inline_procedures(program) if _defines_own(program, taken) else program.tree.statements
    mentions = [] if literal else list(_mentions(phrase, grammar))
    times = Counter(each.value for each in mentions)
    lifted = [
        each
        for each in mentions
        if times[each.value] == 1 and _liftable(each, phrase, body, vocabulary)
    ]

    names, words = dict[str | int, str](), list(phrase)
    for each in lifted:
        kind = NUMBER if isinstance(each.value, int) else vocabulary.kinds[each.value]
        names[each.value] = find_unused_name(
            kind, [*names.values(), *_variables(body), *vocabulary.sources, *vocabulary.subtasks]
        )
        words[each.start : each.end] = [
            f"{{{names[each.value]}}}",
            *[""] * (each.end - each.start - 1),
        ]
    plain = [word for word in words if re.fullmatch(r"[a-z0-9]+", word)][:MAX_NAME]
    stem = "_".join(plain if plain and not plain[0].isdigit() else ["do", *plain])[:60]
    reserved = [
        *taken,
        *RESERVED,
        "achieve",
        "run",
        *vocabulary.subtasks,
        *vocabulary.sources,
        *vocabulary.kinds,
        *names.values(),
    ]
    name = find_unused_name(stem, reserved)

    parameters = tuple(map(tree.Name, names.values()))
    procedure = tree.Procedure(name, parameters, _substituted(body, names, vocabulary))
    text = join_words(tuple(word for word in words if word not in ("", "{", "}")))
    source = f"# {label}: {text}\n{print_module(tree.Module((procedure,), ()), vocabulary)}"
    return Behaviour.read(source, name), f"{name}({', '.join(map(str, names))})"


def _defines_own(program: Program, taken: list[str]) -> bool:
    return any(each.name not in taken for each in program.tree.procedures)


def _mentions(phrase: Words, grammar: Grammar) -> Iterator[Mention]:
    """The longest at each place: "gold bars" is one mention."""
    chart, start = grammar.chart(phrase), 0
    while start < len(phrase):
        value, end = max(
            chart.rule("value", start), key=lambda each: each[1], default=(None, start + 1)
        )
        if value is not None:
            yield Mention(value, start, end)
        start = end


def _liftable(mention: Mention, phrase: Words, body: tree.Block, vocabulary: Vocabulary) -> bool:
    value = mention.value
    uses = {role for node, role in _values(body) if _plain(node, vocabulary) == value}
    if isinstance(value, int):
        # A subtask's own number is a coordinate, which a phrase gives as one of a pair.
        paired = re.search(rf"\b{value} , \d|\d , {value}\b", " ".join(phrase))
        return len(uses) == 1 and bool(
            paired or uses.pop().partition(" ")[0] not in vocabulary.subtasks
        )
    # Wood that is mined for a bridge has to stay Wood.
    called = (each.name for each in tree.walk(body) if isinstance(each, tree.Call))
    return bool(uses) and not any(
        value in effect for name in called for effect in vocabulary.effects.get(name, ())
    )


def _values(node: Any, role: str = "") -> Iterator[tuple[tree.Value, str]]:
    """Every value, with what it is for: a number of times, a query, or one argument of a call."""
    if isinstance(node, tree.Name | tree.Number):
        yield node, role
    elif isinstance(node, tree.Call):
        yield from ((each, f"{node.name} {place}") for place, each in enumerate(node.arguments))
    elif isinstance(node, tuple | tree.Node):
        role = f"[{node.source} {node.subjects}" if isinstance(node, tree.Query) else role
        for part in node if isinstance(node, tuple) else _parts(node).values():
            yield from _values(part, role)


def _variables(body: tree.Block) -> list[str]:
    return [each.variable.text for each in tree.walk(body) if isinstance(each, tree.For)]


def _substituted(node: Any, names: dict[str | int, str], vocabulary: Vocabulary) -> Any:
    if isinstance(node, tree.Name | tree.Number):
        value = _plain(node, vocabulary)
        return tree.Name(names[value]) if value in names else node
    if isinstance(node, tuple):
        return tuple(_substituted(each, names, vocabulary) for each in node)
    if isinstance(node, tree.Node):
        return replace(
            node,
            **{key: _substituted(part, names, vocabulary) for key, part in _parts(node).items()},
        )
    return node


def _parts(node: tree.Node) -> dict[str, Any]:
    return {each.name: getattr(node, each.name) for each in fields(node) if each.compare}


def _plain(node: tree.Value, vocabulary: Vocabulary) -> str | int:
    return node.value if isinstance(node, tree.Number) else vocabulary.symbol(node.text) or ""
