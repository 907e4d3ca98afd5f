"""How a sentence carries on from those before it: as the next step, a branch or an answer."""

from dataclasses import dataclass, field, replace

from pga.english.branches import list_absent
from pga.english.discourse import (
    UNDER_THE_IF,
    ConditionalReferentError,
    Topic,
    UnclearError,
)
from pga.english.meaning import Meaning
from pga.english.patterns import Node
from pga.english.queries import ConditionReader, are_opposite, negate_condition
from pga.lang import tree
from pga.lang.conditions import Subject


@dataclass(frozen=True)
class Draft:
    """A block as far as it has been read."""

    statements: tree.Block = ()
    topic: Topic = field(default_factory=Topic)
    question: tree.Condition | None = None  # asked, and still waiting for its "if so"
    inline: bool = False  # the last sentence has not ended
    negative: bool = False  # it has a word such as "not"
    nested: bool = False  # it has one "if" within another
    whole: bool = False  # the last statement is all that its sentence said
    parallel: bool = False  # that is an "if" which directly follows another
    unlocated: frozenset[Subject] = frozenset()  # as in `Discourse`
    stops: bool = False  # a sentence with a condition has said to stop

    @property
    def open_if(self) -> tree.If | None:
        match self.statements:
            case (*_, tree.If(otherwise=()) as last):
                return last
        return None


def extend_draft(draft: Draft, reading: Node, meaning: Meaning) -> list[Draft]:
    """Each thing that one reading can make of a draft of at most one statement."""
    if draft.question:
        return [_answered(draft, draft.question, reading, meaning)]
    if reading.tag == "question":
        question = ConditionReader(meaning, "if").condition(reading.get("condition"))
        return [Draft(draft.statements, meaning.topic, question)]
    if reading.get("start") and draft.statements:
        raise UnclearError("it says to do this first, but something else comes before it")
    conditional = any(part.tag in ("if", "while", "until") for part in reading.walk())
    if reading.get("regardless") and conditional:
        raise UnclearError("it is not clear which of the steps are to be done in any case")
    if reading.tag == "steps":
        if reading.get("body").tag == "if" and reading.get("body").get("body").tag == "instead":
            return [_replaced(draft, reading, meaning)]
        try:
            if reading.get("arrived") and draft.topic.inside and draft.topic.inside.numbers:
                raise ConditionalReferentError
            return _continued(draft, reading, meaning)
        except ConditionalReferentError:
            if (
                not (draft.open_if and draft.topic.inside)
                or reading.get("any_case")
                or reading.get("regardless")
            ):
                raise
            return [_joined(draft, draft.open_if, draft.topic.inside, reading, meaning)]
    if reading.tag == "close":
        raise UnclearError("no part is open")
    if not draft.open_if:
        raise UnclearError('no "if" comes just before it')
    return [_branched(draft, draft.open_if, reading, meaning)]


def _answered(draft: Draft, question: tree.Condition, reading: Node, meaning: Meaning) -> Draft:
    if reading.tag not in ("yes", "no") or (reading.get("echo") and draft.negative):
        raise UnclearError('after a question, go on with "if so" or "if not"')
    branch = tree.Branch(
        negate_condition(question, reading.tag == "no"), meaning.block(reading.get("body"))
    )
    topic = Topic(draft.topic.things | meaning.topic.things)
    return Draft((*draft.statements, tree.If((branch,))), topic)


def _replaced(draft: Draft, reading: Node, meaning: Meaning) -> Draft:
    """For "if ..., do this instead", which sets aside the one statement before it."""
    if not draft.whole or reading.get("later"):
        raise UnclearError('it is not clear what "instead" replaces')
    meaning.replacement = reading.get("body").get("body")
    (choice,) = meaning.block(reading.get("body"))
    assert isinstance(choice, tree.If)
    topic = Topic(draft.topic.things | meaning.topic.things)
    if not draft.open_if:
        return Draft((replace(choice, otherwise=draft.statements),), topic)
    # After another "if", it may be the other case of that one or an exception within it.
    if not are_opposite(draft.open_if.branches[-1].condition, choice.branches[0].condition):
        raise UnclearError('it is not clear what "instead" replaces')
    return Draft((tree.If(draft.open_if.branches + choice.branches),), topic)


def _joined(draft: Draft, chain: tree.If, inside: Topic, reading: Node, meaning: Meaning) -> Draft:
    """For a sentence that refers to what exists only in the last branch, and so belongs there."""
    body, branch = reading.get("body"), chain.branches[-1]
    if draft.nested or any(part.tag in ("then", "ordered", "reversed") for part in body.walk()):
        raise UnclearError('it is not clear how much of this belongs under the earlier "if"')
    # After "if you have no wood, chop one", there is wood in either case.
    if list_absent(branch.condition) & inside.things or body.get("amount") in (
        "it all",
        "them all",
    ):
        raise UnclearError(UNDER_THE_IF)
    meaning.topic, meaning.previous, meaning.asked_things = inside, None, draft.topic.things
    extended_branch = replace(branch, body=branch.body + meaning.block(body))
    topic = replace(draft.topic, inside=meaning.topic)
    return Draft((tree.If((*chain.branches[:-1], extended_branch)),), topic)


def _continued(draft: Draft, reading: Node, meaning: Meaning) -> list[Draft]:
    """A second "if" may be another case of the first, and is one if it leans on that one's words
    to say the opposite."""
    chain, block = draft.open_if, meaning.block(reading.get("body"))
    apart = Draft(draft.statements + block, meaning.topic)
    if not chain or reading.get("body").tag != "if" or reading.get("later"):
        return [apart]
    apart = replace(apart, parallel=True)
    assert isinstance(block[0], tree.If)
    first, second = chain.branches[-1].condition, block[0].branches[0].condition
    joined = Draft((tree.If(chain.branches + block[0].branches),), meaning.topic)
    if meaning.leans and are_opposite(first, second):
        return [joined]
    ours, theirs = ({query.subjects for query in tree.queries(each)} for each in (first, second))
    parts = second.operands if isinstance(second, tree.AllOf) else ()
    excludes = any(are_opposite(first, each) for each in (second, *parts))
    return [joined, apart] if excludes or (meaning.leans and ours & theirs) else [apart]


def _branched(draft: Draft, chain: tree.If, reading: Node, meaning: Meaning) -> Draft:
    """For "otherwise", for "if not" after a plain condition, and "if you do" after a negative."""
    body, contrary = reading.get("body"), draft.negative and reading.get("echo")
    if (reading.tag == "no" and draft.negative) or (reading.tag == "yes" and not contrary):
        raise UnclearError("it is not clear which case this is")
    dangles = draft.nested and isinstance(chain.branches[-1].body[-1], tree.If)
    if dangles or (draft.parallel and not draft.inline) or (draft.inline and body.get("later")):
        raise UnclearError('it is not clear how far "otherwise" reaches')
    meaning.topic = replace(meaning.topic, inside=None)  # nothing here can join the other branch
    block = meaning.block(body)
    topic = Topic(draft.topic.things | meaning.topic.things)
    if body.tag == "if" and isinstance(block[0], tree.If):
        return Draft((tree.If(chain.branches + block[0].branches),), topic)
    return Draft((replace(chain, otherwise=block),), topic)
