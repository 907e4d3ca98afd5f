"""Nests parsed lines into a tree by their indentation."""

from collections import deque

from pga.lang import tree
from pga.lang.faults import MAX_DEPTH, TOO_DEEP, Faults
from pga.lang.lines import Line, read_lines


def parse_module(text: str, faults: Faults) -> tree.Module:
    """The tree of everything that could be parsed. What could not is in `faults`."""
    nester = _Nester(read_lines(text, faults), faults)
    statements = nester.block([nester.lines[0].indent]) if nester.lines else ()
    return tree.Module(tuple(nester.procedures), statements)


class _Nester:
    def __init__(self, lines: list[Line], faults: Faults) -> None:
        self.lines = deque(lines)
        self.faults = faults
        self.procedures: list[tree.Procedure] = []

    def block(self, indents: list[str]) -> tree.Block:
        """Takes lines until one returns to an outer indent. `indents[-1]` is this block's."""
        if len(indents) > MAX_DEPTH + 2:  # the check pass counts exactly; this bounds recursion
            self.faults.give_up(self.lines[0].place, TOO_DEEP)
        statements: list[tree.Statement] = []
        last_indent = indents[-1]
        while self.lines and self.lines[0].indent not in indents[:-1]:
            line = self.lines.popleft()
            if line.indent not in (indents[-1], last_indent):
                self.faults.add(line.place, _indent_fault(line.indent, indents[-1]))
            last_indent = line.indent
            statements += self.statement(line, indents)
        return tuple(statements)

    def statement(self, line: Line, indents: list[str]) -> tree.Block:
        if line.keyword == "if":
            return self.choice(line, indents)
        body, place = self.body(line, indents), line.place
        match line.keyword, line.parts:
            case "", ():
                return body
            case "while", (condition,):
                return (tree.While(condition, body, place=place),)
            case "repeat", (times,):
                return (tree.Repeat(times, body, place=place),)
            case "for", (variable, values):
                return (tree.For(variable, values, body, place=place),)
            case "def", (name, parameters):
                if len(indents) > 1:
                    self.faults.add(place, "a procedure can only be defined at the top level")
                self.procedures.append(
                    tree.Procedure(name.text, parameters, body, place=name.place.on(place.line))
                )
            case "elif" | "else", tuple():
                self.faults.add(place, f"this '{line.keyword}' has no 'if' before it")
        return ()

    def choice(self, line: Line, indents: list[str]) -> tree.Block:
        """An `if` with the `elif` and `else` lines that follow it."""
        place, branches = line.place, list[tree.Branch]()
        while True:
            body = self.body(line, indents)
            if line.keyword == "else":
                return (tree.If(tuple(branches), body, place=place),)
            if line.parts:
                branches.append(tree.Branch(line.parts[0], body, place=line.place))
            following = self.lines[0] if self.lines else None
            if not following or following.indent != line.indent:
                break
            if following.keyword not in ("elif", "else"):
                break
            line = self.lines.popleft()
        return (tree.If(tuple(branches), place=place),)

    def body(self, line: Line, indents: list[str]) -> tree.Block:
        if line.call:
            return (line.call,)
        indent = self.lines[0].indent if self.lines else ""
        if indent.startswith(line.indent) and indent != line.indent and indent not in indents:
            return self.block([*indents, indent])
        if line.parts is not None and (indent in indents or not self.lines):
            self.faults.add(line.place, f"expected an indented block after this '{line.keyword}'")
        return ()


def _indent_fault(indent: str, expected: str) -> str:
    if indent.startswith(expected):
        return "unexpected indent"
    if expected.startswith(indent):
        return "this indent matches no outer block"
    return "this indent mixes tabs and spaces differently from the lines above"
