"""Finds a branch that would use up what its own condition has just found to be lacking."""

from collections.abc import Iterator, Sequence

from pga.english.discourse import Discourse, UnclearError, to_argument
from pga.lang import tree
from pga.lang.conditions import Argument

UNLOCATED = "it is not clear where they are counted"


def check_locations(block: tree.Block, discourse: Discourse) -> None:
    """Refuse `block` if a count that was not located seems to be the wrong one.

    "If there is no wood, chop one" cannot be about the map, where chopping would then be blocked.
    """
    for statement in tree.walk(block):
        if not isinstance(statement, tree.If | tree.While):
            continue
        branches: Sequence[tree.Branch | tree.While] = (
            statement.branches if isinstance(statement, tree.If) else (statement,)
        )
        bodies = [*(branch.body for branch in branches), getattr(statement, "otherwise", ())]
        for index, branch in enumerate(branches):
            for query, holds_at_zero in list_polarities(branch.condition, True):
                source = discourse.vocabulary.sources[query.source]
                subject = source, *map(to_argument, query.subjects)
                for body in [branch.body] if holds_at_zero else bodies[index + 1 :]:
                    subtasks = discourse.subtasks(body)
                    changes = (discourse.domain.change(subtask, subject) for subtask in subtasks)
                    if subject in discourse.unlocated and next(filter(None, changes), 0) < 0:
                        raise UnclearError(UNLOCATED)


def list_absent(condition: tree.Condition) -> set[Argument]:
    """Return the things of which a count of zero makes `condition` true rather than false."""
    queries = (query for query, holds_at_zero in list_polarities(condition, True) if holds_at_zero)
    return {to_argument(subject) for query in queries for subject in query.subjects}


def list_polarities(condition: tree.Condition, positive: bool) -> Iterator[tuple[tree.Query, bool]]:
    """Yield each query, with whether a count of zero makes `condition` true rather than false."""
    match condition:
        case tree.Query(comparison=sign, number=number):
            is_zero = getattr(number, "value", 0) == 0
            holds = sign in ("<", "<=") or sign == ("==" if is_zero else "!=")
            yield condition, holds == positive
        case tree.Not(operand) | tree.Brackets(operand):
            yield from list_polarities(operand, positive != isinstance(condition, tree.Not))
        case tree.AllOf(operands) | tree.AnyOf(operands):
            for operand in operands:
                yield from list_polarities(operand, positive)
