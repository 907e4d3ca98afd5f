"""Holds a tree to a world's vocabulary, in every branch, before anything runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from pga.core.vocabulary import NUMBER, Vocabulary
from pga.lang import tree
from pga.lang.faults import MAX_DEPTH, MAX_NUMBER, TOO_DEEP, Faults
from pga.lang.lines import KEYWORDS, SYNONYMS
from pga.utils.errors import format_input, format_suggestion

RESERVED = (*KEYWORDS, *SYNONYMS)


@dataclass(eq=False)
class _Parameter:
    """The kinds of value that a parameter can take. Each use of it narrows them."""

    kinds: set[str]


@dataclass
class _Signature:
    parameters: list[_Parameter]
    depth: int = 0  # levels of nesting that a call adds


@dataclass
class _Variable:
    """What a name can hold: literals of some kinds, a parameter, or what other variables hold."""

    literals: dict[str, str] = field(default_factory=dict)  # an example of each kind
    parameter: _Parameter | None = None
    sources: list[_Variable] = field(default_factory=list)
    required: list[set[str]] = field(default_factory=list)

    def require(self, kinds: set[str]) -> Iterator[set[str]]:
        """Narrows the parameters behind it to `kinds`. Gives the kinds of those that cannot be."""
        if self.parameter and self.parameter.kinds & kinds:
            self.parameter.kinds &= kinds
        elif self.parameter:
            yield self.parameter.kinds
        elif kinds not in self.required:
            self.required.append(kinds)
            for source in self.sources:
                yield from source.require(kinds)


Scope = dict[str, _Variable]


def check_module(module: tree.Module, vocabulary: Vocabulary, faults: Faults) -> None:
    parsed_whole = not faults.found  # otherwise a procedure may only seem to be missing
    checker = _Checker(module, vocabulary, faults, parsed_whole)
    for procedure in sort_callees_first(module, faults):
        checker.procedure(procedure)
    checker.block(module.statements, {}, 0)

    entry, start = module.entry(), tree.SourceLocation(1, 1)
    if not parsed_whole:
        return
    if entry and entry.parameters:
        faults.add(
            entry.place, f"'{entry.name}' is where the program starts: it takes no parameters"
        )
    elif not module.procedures and not entry:
        faults.add(start, "the program is empty")
    elif not entry:
        faults.add(start, "nothing says where to start: add a top-level statement or 'def run():'")


def sort_callees_first(module: tree.Module, faults: Faults) -> list[tree.Procedure]:
    """The procedures, each after those that it calls. A call that closes a cycle is a fault."""
    procedures: dict[str, tree.Procedure] = {}
    for procedure in module.procedures:
        first = procedures.setdefault(procedure.name, procedure)
        if first is not procedure:
            faults.add(
                procedure.place, f"'{first.name}' is already defined on line {first.place.line}"
            )
    calls = {
        name: {
            call.name: call
            for call in tree.walk(procedure.body)
            if isinstance(call, tree.Call) and call.name in procedures
        }
        for name, procedure in procedures.items()
    }
    while True:
        try:
            return [procedures[name] for name in TopologicalSorter(calls).static_order()]
        except CycleError as error:
            callee, caller = error.args[1][:2]
            through = "" if callee == caller else f" through '{callee}'"
            cause = f"'{caller}' calls itself{through}, and recursion is not allowed"
            faults.add(calls[caller].pop(callee).place, cause)


class _Checker:
    """Methods that take a `depth` give the deepest level of nesting that they reach."""

    def __init__(
        self, module: tree.Module, vocabulary: Vocabulary, faults: Faults, parsed_whole: bool
    ) -> None:
        self.vocabulary = vocabulary
        self.faults = faults
        self.parsed_whole = parsed_whole
        self.line = 0
        self.signatures = {
            procedure.name: _Signature(
                [_Parameter({NUMBER, *vocabulary.symbols}) for _ in procedure.parameters]
            )
            for procedure in reversed(module.procedures)
        } | {
            name: _Signature([_Parameter({kind}) for kind in kinds])
            for name, kinds in vocabulary.subtasks.items()
        }

    def fault(self, place: tree.SourceLocation, cause: str) -> None:
        self.faults.add(place.on(self.line), cause)

    def procedure(self, procedure: tree.Procedure) -> None:
        self.line = procedure.place.line
        if not self.declare(procedure.name, procedure.place):
            return
        signature, scope = self.signatures[procedure.name], Scope()
        for name, parameter in zip(procedure.parameters, signature.parameters, strict=True):
            self.declare(name.text, name.place)
            if name.text in scope:
                self.fault(name.place, f"the parameter '{name.text}' is named twice")
            scope[name.text] = _Variable(parameter=parameter)
        deepest = self.block(procedure.body, scope, 0)
        signature.depth = 1 + deepest if deepest <= MAX_DEPTH else 0  # report it only once

    def declare(self, name: str, place: tree.SourceLocation) -> bool:
        vocabulary = self.vocabulary
        taken = name in RESERVED or name in vocabulary.subtasks or name in vocabulary.sources
        built_in = name if taken else vocabulary.symbol(name)
        if built_in:
            self.fault(place, f"'{name}' hides the built-in name '{built_in}'")
        return not built_in

    def too_deep(self, node: tree.Node, depth: int) -> bool:
        if depth > MAX_DEPTH:
            self.fault(node.place, TOO_DEEP)
        return depth > MAX_DEPTH

    def block(self, block: tree.Block, scope: Scope, depth: int) -> int:
        if not block or self.too_deep(block[0], depth):
            return depth
        return max(self.statement(statement, scope, depth) for statement in block)

    def statement(self, statement: tree.Statement, scope: Scope, depth: int) -> int:
        self.line = statement.place.line
        match statement:
            case tree.Call():
                return self.call(statement, scope, depth)
            case tree.Achieve(condition):
                return self.condition(condition, scope, depth)
            case tree.If(branches, otherwise):
                depths = [self.guarded(branch, scope, depth) for branch in branches]
                return max([*depths, self.block(otherwise, scope, depth + 1)])
            case tree.While():
                return self.guarded(statement, scope, depth)
            case tree.Repeat(times, body):
                self.use(times, {NUMBER}, "repeat", scope)
                return self.block(body, scope, depth + 1)
            case tree.For(name, values, body):
                self.declare(name.text, name.place)
                variable = _Variable()
                for value in values:
                    held = self.resolve(value, scope)
                    variable.literals |= held.literals
                    variable.sources.append(held)
                return self.block(body, scope | {name.text: variable}, depth + 1)

    def guarded(self, node: tree.Branch | tree.While, scope: Scope, depth: int) -> int:
        self.line = node.place.line
        deepest = self.condition(node.condition, scope, depth)
        return max(deepest, self.block(node.body, scope, depth + 1))

    def call(self, call: tree.Call, scope: Scope, depth: int) -> int:
        signature = self.signatures.get(call.name)
        if signature is None:
            hint = format_suggestion(call.name, [*self.signatures, "achieve"])
            if self.parsed_whole or hint:
                self.fault(
                    call.place, f"unknown subtask or procedure {format_input(call.name)}{hint}"
                )
            return depth
        expected = [parameter.kinds for parameter in signature.parameters]
        self.pass_values(call.arguments, expected, call.name, call.place, scope)
        self.too_deep(call, depth + signature.depth)
        return depth + signature.depth

    def pass_values(
        self,
        values: tuple[tree.Value, ...],
        expected: list[set[str]],
        user: str,
        place: tree.SourceLocation,
        scope: Scope,
    ) -> None:
        """`expected` has the kinds that each value may be of."""
        if (count := len(expected)) != len(values):
            listed = ", ".join(map(_either, expected[:6])) + ", ..." * (count > 6)
            takes = f"{count} argument{'s' * (count > 1)} ({listed})" if count else "no arguments"
            self.fault(place, f"{user} takes {takes}, not {len(values)}")
        else:
            for value, kinds in zip(values, expected, strict=True):
                self.use(value, kinds, user, scope)

    def condition(self, condition: tree.Condition, scope: Scope, depth: int) -> int:
        if self.too_deep(condition, depth):
            return depth
        match condition:
            case tree.Not(operand) | tree.Brackets(operand):
                return self.condition(operand, scope, depth + 1)
            case tree.AllOf(operands) | tree.AnyOf(operands):
                return max(self.condition(operand, scope, depth) for operand in operands)
            case tree.Query():
                self.query(condition, scope)
                return depth

    def query(self, query: tree.Query, scope: Scope) -> None:
        source, vocabulary = query.source, self.vocabulary
        if source not in vocabulary.sources:
            hint = format_suggestion(source, vocabulary.sources)
            self.fault(query.place, f"unknown query {format_input(source)}{hint}")
            return
        expected = [set(kinds) for kinds in vocabulary.parameters(source)]
        self.pass_values(query.subjects, expected, f"{source}[...]", query.place, scope)
        if source in vocabulary.predicates:
            if query.number:
                self.fault(query.place, f"{source}[...] is true or false, not a count to compare")
        elif query.number:
            self.use(query.number, {NUMBER}, "a comparison", scope)
        else:
            self.fault(query.place, f"{source}[...] is a count: compare it with a number")

    def use(self, value: tree.Value, kinds: set[str], user: str, scope: Scope) -> None:
        """Requires that everything `value` can hold is of one of `kinds`."""
        held, needs = self.resolve(value, scope), f"{user} needs {_either(kinds)} here"
        for kind, literal in held.literals.items():
            if kind not in kinds:
                self.fault(value.place, f"{needs}, not the {kind} {literal}")
        for earlier in held.require(kinds):
            self.fault(value.place, f"{needs}, but this was used as {_either(earlier)}")

    def resolve(self, value: tree.Value, scope: Scope) -> _Variable:
        if isinstance(value, tree.Number):
            if value.value > MAX_NUMBER:
                self.fault(value.place, f"numbers run from 0 to {MAX_NUMBER:,}")
            return _Variable({NUMBER: str(value.value)})
        if value.text in scope:
            return scope[value.text]
        if symbol := self.vocabulary.symbol(value.text):
            return _Variable({self.vocabulary.kinds[symbol]: symbol})
        hint = format_suggestion(value.text, [*self.vocabulary.kinds, *scope])
        self.fault(value.place, f"unknown name {format_input(value.text)}{hint}")
        return _Variable()


def _either(kinds: set[str]) -> str:
    return " or ".join(f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}" for kind in sorted(kinds))
