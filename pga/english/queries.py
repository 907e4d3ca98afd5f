"""Turns the reading of a condition into the language's own."""

from dataclasses import dataclass, field, replace
from typing import Any

from pga.core.vocabulary import OPPOSITES, Vocabulary
from pga.english.branches import UNLOCATED
from pga.english.discourse import (
    NO_REFERENT,
    ONE_CELL,
    THING,
    Discourse,
    Topic,
    UnclearError,
    parse_tag,
    to_value_node,
)
from pga.english.patterns import Node
from pga.lang import tree
from pga.lang.conditions import Subject

SIGNS = {"less": "<", "most": "<=", "equal": "==", "other": "!=", "least": ">=", "more": ">"}
SIGNS |= {"any": ">", "none": "=="}  # with 0


@dataclass
class ConditionReader:
    """One condition, as a part of an "if", a "while", an "until" or an "achieve"."""

    discourse: Discourse
    part_of: str
    body: tree.Block = ()
    named: set[str] = field(default_factory=set)

    def condition(self, node: Node) -> tree.Condition:
        condition = self._joined(node, None)
        single = isinstance(condition, tree.Query) and _bound(condition) == ("==", 1)
        self.discourse.topic = replace(self.discourse.topic, amount=1 if single else None)
        return condition

    def _joined(self, node: Node, query: Node | None) -> tree.Condition:
        """Within a `query`, the parts are its amounts, as in "you have gold or iron"."""
        if node.tag in ("and", "or", "nor"):
            first, rest = node.get("first"), node.get("rest")
            if query and not _reach_is_clear(node.tag, first, rest):
                raise UnclearError("it is not clear how far the words before the first thing reach")
            parts = self._joined(first, query), self._joined(rest, query)
            joined = tree.AllOf(parts) if node.tag == "and" else tree.AnyOf(parts)
            return negate_condition(joined, node.tag == "nor")
        if query:
            return self._query(query.tag, dict(query.bindings | node.bindings))
        amounts = node.get("of", Node("some", frozenset()))
        if node.get("not") and amounts.tag in ("and", "nor"):
            raise UnclearError('it is not clear how far "not" reaches')
        return negate_condition(self._joined(amounts, node), bool(node.get("not")))

    def _query(self, tag: str, given: dict[str, Any]) -> tree.Condition:
        discourse, (source, parameters) = self.discourse, parse_tag(tag)
        if THING in parameters:
            given[THING] = given.get(THING) or discourse.referent()
            self.named.add(given[THING])
            discourse.topic = Topic(frozenset(self.named))
        elif given.get("elided"):
            raise UnclearError(NO_REFERENT)
        kinds = discourse.vocabulary.parameters(source)
        subject = source, *discourse.arguments(parameters, kinds, given)
        if "only" in given and given["sign"] in ("any", "more", "least"):
            raise UnclearError('it is not clear what "only" or "just" rules out')
        if given.get("local") == "here" or (given.get("local") and discourse.names_cell):
            raise UnclearError(ONE_CELL)
        if "vague" in given:
            subject = self._located(subject, given["vague"])
            discourse.unlocated.add(subject)
        sign = SIGNS.get(given["sign"]) or self._implied_sign(subject, given)
        return build_comparison(discourse.vocabulary, subject, sign, given.get("n", 0))

    def _implied_sign(self, subject: Subject, given: dict[str, Any]) -> str:
        """For a plain number. "Until you have 3" goes the way that the loop does."""
        if self.part_of == "until" and (change := self.discourse.change(self.body, subject)):
            return ">=" if change > 0 else "<="
        if self.part_of in ("if", "achieve") and ("down" in given or "only" in given):
            return "<=" if "down" in given else "=="
        if self.part_of == "achieve":
            return ">="
        raise UnclearError(f'say "exactly {given["n"]}" or "at least {given["n"]}"')

    def _located(self, subject: Subject, hint: str) -> Subject:
        """Where the words do not say which count they mean. "Until there is none left" is about
        the one that the loop uses up."""
        discourse, looping = self.discourse, self.part_of in ("while", "until")
        rivals = [each for each in discourse.vocabulary.quantities if each[1:] == subject[1:]]
        used: list[Subject] = [each for each in rivals if discourse.change(self.body, each) < 0]
        just_used = discourse.lowered(discourse.earlier, subject[1:])
        doubted = hint == "left" and not looping and {*just_used} - {subject}
        agrees = (
            not used
            or subject in used
            or (hint == "unplaced" and discourse.change(self.body, subject))
        )
        if len(rivals) == 1 or (agrees and not doubted and hint != "either"):
            return subject
        used = (
            used
            if len(used) == 1
            else discourse.lowered(next(discourse.subtasks(self.body), None), subject[1:])
        )
        if looping and hint != "unplaced" and used:
            return used[0]
        raise UnclearError(UNLOCATED)


def build_comparison(
    vocabulary: Vocabulary, subject: Subject, sign: str, number: int
) -> tree.Condition:
    """As a predicate, where there is one that says the same."""
    values = tuple(map(to_value_node, subject[1:]))
    for predicate, count in vocabulary.predicates.items():
        if count == subject[0] and number == 0 and sign in (">", "=="):
            return negate_condition(tree.Query(predicate, values), sign == "==")
    return tree.Query(str(subject[0]), values, sign, tree.Number(number))


def negate_condition(condition: tree.Condition, really: bool = True) -> tree.Condition:
    match condition:
        case _ if not really:
            return condition
        case tree.Not(operand):
            return operand
        case tree.Query(comparison="==" | ">" as sign, number=tree.Number(0)):
            return replace(condition, comparison=">" if sign == "==" else "==")
        case tree.Query(comparison=str(sign)):
            return replace(condition, comparison=OPPOSITES[sign])
        case tree.AllOf(operands) | tree.AnyOf(operands):
            kind = tree.AnyOf if isinstance(condition, tree.AllOf) else tree.AllOf
            return kind(tuple(map(negate_condition, operands)))
    return tree.Not(condition)


def are_opposite(first: tree.Condition, second: tree.Condition) -> bool:
    second = negate_condition(second)
    if isinstance(first, tree.Query) and isinstance(second, tree.Query):
        ours, theirs = ((each.source, each.subjects, _bound(each)) for each in (first, second))
        return ours == theirs
    return first == second


def _bound(query: tree.Query) -> tuple[str, int]:
    """So that `> 4` is the same as `>= 5`."""
    sign, number = query.comparison or ">", getattr(query.number, "value", 0)
    return {">": (">=", number + 1), "<=": ("<", number + 1)}.get(sign, (sign, number))


def _reach_is_clear(joint: str, first: Node, rest: Node) -> bool:
    """It is not in "more than 2 gold or iron", "a red ball or key" or "no gold or no iron"."""
    if joint == "nor" and not first.get("sign") == rest.get("sign") == "any":
        return False
    ours, theirs = ({key for key, _ in each.bindings} for each in (first, rest))
    return not rest.get("bare") or (first.get("sign") == "any" and ours <= theirs)
