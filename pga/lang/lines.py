"""Splits a program into lines and parses each with lark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedToken, v_args
from lark.parsers.lalr_interactive_parser import InteractiveParser

from pga.lang import tree
from pga.lang.faults import MAX_NUMBER, Faults
from pga.lang.tree import SourceLocation
from pga.utils.errors import format_input, format_suggestion

KEYWORDS = ("def", "if", "elif", "else", "while", "repeat", "for", "in", "and", "or", "not")
SYNONYMS = {"loop": "REPEAT", "elseif": "ELIF"}
MIRRORED = {"<": ">", "<=": ">=", "==": "==", "!=": "!=", ">=": "<=", ">": "<"}
DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a whole number",
    "COMPARISON": "a comparison",
    "$END": "the end of the line",
}


@dataclass(frozen=True, slots=True)
class Line:
    """A call, or the header of a block with perhaps a call after its colon."""

    place: SourceLocation
    indent: str
    keyword: str  # "" for a plain call; a faulty line has one if it starts with one
    parts: tuple[Any, ...] | None  # what the header holds; None on a faulty line
    call: tree.Call | tree.Achieve | None = None


def read_lines(text: str, faults: Faults) -> list[Line]:
    lines = []
    for number, row in _logical_lines(text):
        line, fault = _parse_line(row, number if "\n" in row else 0)
        if fault:
            faults.add(fault[0].on(number), fault[1])
        call = line.call and _on_line(line.call, number)
        lines.append(Line(line.place.on(number), line.indent, line.keyword, line.parts, call))
    return lines


def _on_line(call: tree.Call | tree.Achieve, number: int) -> tree.Call | tree.Achieve:
    if isinstance(call, tree.Achieve):
        return tree.Achieve(call.condition, place=call.place.on(number))
    return tree.Call(call.name, call.arguments, place=call.place.on(number))


def count_tokens(text: str) -> int:
    return len(_start(text)[1])


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. As in Python, a line goes on inside a pair of brackets."""
    text = re.sub("#.*", "", text)
    breaks: list[int] = []
    opened: list[int] = []  # for each open bracket, how many breaks came before it
    for sign in re.finditer(r"[][():\n]", text):
        if sign[0] == "\n":
            breaks.append(sign.end())
        elif sign[0] in "([":
            opened.append(len(breaks))
        elif sign[0] == ":":
            opened.clear()  # no bracket holds a colon, so these were left open by mistake
        elif opened:
            del breaks[opened.pop() :]
    number = 1
    for start, end in pairwise([0, *breaks, len(text)]):
        if row := text[start:end].rstrip():
            yield number, row
        number += text.count("\n", start, end)


@lru_cache(maxsize=16_384)
def _parse_line(text: str, number: int) -> tuple[Line, tuple[SourceLocation, str] | None]:
    """Programs have most lines in common, so those that fill one row are parsed as line 0, once."""
    parser, tokens = _start(text)
    for token in tokens:
        token.line, token.end_line = (
            (token.line or 0) + number - 1,
            (token.end_line or 0) + number - 1,
        )
    first, place = tokens[0], _place(tokens[0])
    first.type = SYNONYMS.get(first, first.type)
    indent, keyword = (
        text[: place.column - 1],
        first.type.lower() if first.type.lower() in KEYWORDS else "",
    )
    try:
        for token in tokens:
            parser.feed_token(token)
        return Line(place, indent, keyword, *parser.feed_eof(tokens[-1])), None
    except UnexpectedToken as error:
        return Line(place, indent, keyword, None), _explain(error, tokens, parser.accepts())


def _start(text: str) -> tuple[InteractiveParser, list[Token]]:
    parser = _lark().parse_interactive(text, start="line")
    return parser, list(parser.lexer_thread.lex(parser.parser_state))


def _explain(
    error: UnexpectedToken, tokens: list[Token], accepted: set[str]
) -> tuple[SourceLocation, str]:
    token, first = error.token, tokens[0]
    if token.type == "$END":
        place, found = (
            SourceLocation(token.end_line or 0, token.end_column or 0),
            DESCRIPTIONS["$END"],
        )
    else:
        place, found = _place(token), format_input(token.value)
    if first == "else" and token == "if":
        return _place(first), "write 'else if' as 'elif'"
    if token is first:
        return place, f"a statement cannot start with {found}"
    if token.type in ("DEF", "IF", "WHILE", "REPEAT", "FOR") and "$END" in accepted:
        return place, f"{found} needs a line of its own"
    if first.type == "NAME" and tokens[-1] == ":":
        hint = format_suggestion(first, KEYWORDS)
        return _place(first), f"{format_input(first.value)} does not start a block{hint}"
    expected = sorted(map(_describe, accepted - {"ACHIEVE"}))
    cause = f"expected {' or '.join(expected)}, found {found}"
    if token in ("-", "."):
        return place, f"{cause}; numbers are whole and run from 0 to {MAX_NUMBER:,}"
    if token == "=":
        return place, f"{cause}; there is no assignment, and equality is written '=='"
    if token == "[" and any(earlier.type == "COMPARISON" for earlier in tokens):
        return place, f"{cause}; a count can only be compared with a number"
    words = [word for word in KEYWORDS if f"'{word}'" in expected]
    return place, cause + (format_suggestion(token, words) if token.type == "NAME" else "")


def _describe(terminal: str) -> str:
    return DESCRIPTIONS.get(terminal) or f"'{_lark().get_terminal(terminal).pattern.value}'"


def _place(token: Token) -> SourceLocation:
    return SourceLocation(token.line or 0, token.column or 0)


@v_args(inline=True)
class _Nodes(Transformer[Token, Any]):
    """Builds nodes as the parser reduces, so deep nesting needs no recursion."""

    def line(self, first: Any, call: Any = None) -> tuple[Any, Any]:
        return (first, call) if isinstance(first, tuple) else ((), first)

    def def_header(self, _: Token, name: Token, parameters: Any) -> tuple[Any, ...]:
        return self.name(name), parameters

    def plain_header(self, _: Token, *parts: Any) -> tuple[Any, ...]:
        return parts

    def for_header(self, _: Token, variable: Token, values: Any) -> tuple[Any, ...]:
        return self.name(variable), values

    def call(self, name: Token, arguments: tuple[tree.Value, ...] | None) -> tree.Call:
        return tree.Call(name.value, arguments or (), place=_place(name))

    def achieve(self, keyword: Token, condition: tree.Condition) -> tree.Achieve:
        return tree.Achieve(condition, place=_place(keyword))

    def names(self, *names: Token) -> tuple[tree.Name, ...]:
        return tuple(map(self.name, names))

    def values(self, *values: tree.Value) -> tuple[tree.Value, ...]:
        return values

    def any_of(self, *operands: tree.Condition) -> tree.AnyOf:
        return tree.AnyOf(operands, place=operands[0].place)

    def all_of(self, *operands: tree.Condition) -> tree.AllOf:
        return tree.AllOf(operands, place=operands[0].place)

    def negated(self, keyword: Token, operand: tree.Condition) -> tree.Not:
        return tree.Not(operand, place=_place(keyword))

    def bracketed(self, bracket: Token, operand: tree.Condition) -> tree.Brackets:
        return tree.Brackets(operand, place=_place(bracket))

    def query(self, source: Token, subjects: tuple[tree.Value, ...]) -> tree.Query:
        return tree.Query(source.value, subjects, place=_place(source))

    def predicate(self, query: tree.Query) -> tree.Query:
        return query

    def count_first(self, query: tree.Query, comparison: str, number: tree.Value) -> tree.Query:
        return replace(query, comparison=str(comparison), number=number)

    def number_first(self, number: tree.Value, comparison: str, query: tree.Query) -> tree.Query:
        return self.count_first(query, MIRRORED[comparison], number)

    def name(self, token: Token) -> tree.Name:
        return tree.Name(token.value, place=_place(token))

    def number(self, token: Token) -> tree.Number:
        # Ten digits are enough for the check to refuse it; int() itself fails on thousands.
        return tree.Number(int(token.lstrip("0")[:10] or 0), place=_place(token))


@cache
def _lark() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(
        grammar, start=["line", "stray"], parser="lalr", lexer="basic", transformer=_Nodes()
    )
