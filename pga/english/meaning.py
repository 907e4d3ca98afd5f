"""Turns one reading of a sentence into statements, or refuses it where that would take a guess."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pga.english.branches import list_absent
from pga.english.discourse import (
    HOW_MANY,
    NO_REFERENT,
    ONE_CELL,
    THING,
    UNDER_THE_IF,
    VERBLESS,
    WHICH_THINGS,
    ConditionalReferentError,
    Discourse,
    Topic,
    UnclearError,
    list_named_things,
    parse_tag,
    to_argument,
    to_value_node,
)
from pga.english.grammar import TAUGHT
from pga.english.patterns import Node
from pga.english.queries import ConditionReader, build_comparison, negate_condition
from pga.lang import tree
from pga.repair.domain import Domain, Subtask

Amount = int | str  # the words are those of `things` in envs/reading.yaml
PRONOUNS = "it", "them", "both", "it all", "them all"  # unlike "one", they mean particular things


class Meaning(Discourse):
    def __init__(
        self,
        domain: Domain,
        topic: Topic,
        taught: Callable[[int, dict[str, Any]], tree.Call],
        passage: Callable[[Topic], tuple[tree.Block, Topic]] | None,
    ) -> None:
        """`passage` gives what follows a colon, which "do this" stands for."""
        super().__init__(domain, topic)
        self.taught, self.passage = taught, passage
        self.previous: tuple[Subtask, Amount] | None = None  # in this sentence
        self.looping = False
        self.asked_things: frozenset[str] = frozenset()  # of an `if` that this sentence joins
        self.repeating = False  # within a loop of any kind, so that there is an "each time"
        self.replacement: Node | None = None  # the "if ... instead" that the sentence as a whole is

    def block(self, node: Node) -> tree.Block:
        match node.tag:
            case "then":
                if self.looping and _may_end_loop(node):
                    raise UnclearError("it is not clear where the loop ends")
                return self.block(node.get("first")) + self.block(node.get("rest"))
            case "ordered":
                return self._apart(node.get("first")) + self._apart(node.get("rest"))
            case "reversed":
                later, earlier = self._apart(node.get("first")), self._apart(node.get("rest"))
                self.topic = replace(self.topic, amount=None)
                return earlier + later
            case "if":
                return (self._choice(node),)
            case "while" | "until":
                return (self._loop(node),)
            case "repeat":
                return (self._repetition(node),)
            case "each_time":
                if not self.repeating:
                    raise UnclearError('it is not clear what "each time" goes with')
                return self.block(node.get("body"))
            case "again":
                if node.get("body").get("amount") == "bare" and self.topic.amount != 1:
                    raise UnclearError(HOW_MANY)
                return self.block(node.get("body"))
            case "instead":
                if node is not self.replacement:
                    raise UnclearError('it is not clear what "instead" replaces')
                return self._apart(node.get("body"))
            case "keep":
                if not self.looping:
                    raise UnclearError('nothing says when to stop after "keep"')
                return self.block(node.get("body"))
            case "achieve":
                return (
                    tree.Achieve(ConditionReader(self, "achieve").condition(node.get("condition"))),
                )
            case "passage":
                if not self.passage:
                    raise UnclearError('no colon follows "do this"')
                (body, self.topic), self.passage = self.passage(self.topic), None
                return body
            case tag if tag.startswith(TAUGHT):
                self.topic, self.previous = Topic(), None
                return (self.taught(int(tag.removeprefix(TAUGHT)), dict(node.bindings)),)
        return (self._action(node),)

    def _apart(self, node: Node) -> tree.Block:
        """A part that cannot borrow the verb of the clause before it."""
        self.previous = None
        return self.block(node)

    def _choice(self, node: Node) -> tree.If:
        """Whichever of the condition and the body names the thing is read first."""
        before, self.earlier = self.topic, self.topic.last
        asked, trails = node.get("condition"), node.get("after")
        if trails and node.get("in_case"):
            raise UnclearError('"in case" could mean "if", or "to be safe"')
        if trails and list_named_things(asked) <= list_named_things(node.get("body")):
            body, inside = self._apart(node.get("body")), self.topic
            condition = ConditionReader(self, "if", body).condition(asked)
        else:
            condition = ConditionReader(self, "if").condition(asked)
            # A "sell one" that comes before its condition may look back as well as ahead.
            topic = Topic(list_named_things(asked) | before.things) if trails else self.topic
            if trails and not self._filter_usable(list_named_things(asked)):
                topic = before  # "mine a log, and sell it if there is a merchant"
            self.topic = replace(topic, under=replace(before, under=None))
            body, inside, self.topic = self._apart(node.get("body")), self.topic, topic
            ConditionReader(self, "if", body).condition(asked)  # the body may show it to be unclear
        self._leave(node, before, "perhaps")
        inside = replace(inside, conditional=frozenset(), inside=None)
        condition = negate_condition(condition, bool(node.get("not")))
        absent = (
            list_absent(condition)
            - self._filter_usable(list_named_things(node))
            - list_named_things(node.get("body"))
        )
        self.topic = replace(
            self.topic,
            conditional=list_named_things(node) - before.things - absent,
            inside=None if node.get("body").tag == "passage" else inside,  # that has a marked end
        )
        return tree.If((tree.Branch(condition, body),))

    def _filter_usable(self, things: frozenset[str]) -> frozenset[str]:
        """Return those of `things` that some subtask can be done on."""
        kinds = {kind for each in self.vocabulary.subtasks.values() for kind in each}
        return frozenset(thing for thing in things if self.vocabulary.kinds[thing] in kinds)

    def _loop(self, node: Node) -> tree.While:
        """The body is read first, since it tells which way "until you have 3" is meant."""
        before, outer = self.topic, self.looping
        named = list_named_things(node.get("condition")) or before.things
        self.topic, self.looping = Topic(named, "each"), True
        body = self._read_repeated(node.get("body"))
        self.topic, self.looping = Topic(list_named_things(node.get("body")) or named), outer
        condition = ConditionReader(self, node.tag, body).condition(node.get("condition"))
        once = node.get("after") and isinstance(node.get("body").get("amount"), int)
        if node.get("maybe_if") and (once or not self._can_end(condition, body)):
            raise UnclearError('"as long as" could mean "if" here; say "if" or "while"')
        self._leave(node, before, None)
        return tree.While(negate_condition(condition, node.tag == "until"), body)

    def _repetition(self, node: Node) -> tree.Repeat:
        self.topic = replace(self.topic, amount=None)
        body, amount = self._read_repeated(node.get("body"), self.previous), self.topic.amount
        single = len(body) == 1 and isinstance(amount, int)
        self.topic = replace(self.topic, amount=amount * node.get("n") if single else None)
        return tree.Repeat(tree.Number(node.get("n")), body)

    def _read_repeated(
        self, body: Node, previous: tuple[Subtask, Amount] | None = None
    ) -> tree.Block:
        outer, self.repeating, self.previous = self.repeating, True, previous
        block = self.block(body)
        self.repeating = outer
        return block

    def _leave(self, node: Node, before: Topic, amount: str | None) -> None:
        """Sets what can be spoken of once an `if` or a loop is over."""
        verb = self.previous[0].name if self.previous else ""
        things = list_named_things(node) or before.things
        mixed = verb == before.verb and things != before.things
        self.topic = Topic(things, amount, verb=verb, mixed=mixed)

    def _can_end(self, condition: tree.Condition, body: tree.Block) -> bool:
        """A taught procedure is given the benefit of the doubt."""
        sources, subtasks = self.vocabulary.sources, list(self.subtasks(body))
        asked = [
            (sources[q.source], *map(to_argument, q.subjects)) for q in tree.queries(condition)
        ]
        moves = any(self.domain.change(each, subject) for each in subtasks for subject in asked)
        return moves or sum(isinstance(each, tree.Call) for each in tree.walk(body)) > len(subtasks)

    def _action(self, node: Node) -> tree.Statement:
        subtask, thing = self._subtask(node)
        said = node.get("amount", 1)
        amount = self._amount(self._borrowed(subtask, said) if node.get("gap") else said, thing)
        if (
            node.get("local")
            and (amount == "all" or self.looping)
            and (self.names_cell or node.get("local") == "here")
        ):
            raise UnclearError(ONE_CELL)
        self.previous = subtask, "all" if amount == "all" else said
        self.topic = replace(self._topic_after(node, subtask, thing, amount), last=subtask)

        call = tree.Call(subtask.name, tuple(map(to_value_node, subtask.arguments)))
        if isinstance(amount, int):
            return call if amount == 1 else tree.Repeat(tree.Number(amount), (call,))
        if len(used := self.lowered(subtask, (thing,))) != 1:
            raise UnclearError('it is not clear what "all" counts')
        return tree.While(build_comparison(self.vocabulary, used[0], ">", 0), (call,))

    def _subtask(self, node: Node) -> tuple[Subtask, str | None]:
        """With the thing that it is on, if any."""
        (name, parameters), given = parse_tag(node.tag), dict(node.bindings)
        kinds = self.vocabulary.subtasks[name]
        if {node.get("about"), node.get("pronoun")} & self.topic.conditional:
            raise ConditionalReferentError
        if node.get("definite") in self.topic.conditional and self.topic.inside:
            raise UnclearError(UNDER_THE_IF)
        if THING in parameters and THING not in given:
            fitting = self.vocabulary.symbols[kinds[parameters.index(THING)]]
            if node.get("amount") in PRONOUNS and self.topic.conditional.intersection(fitting):
                raise ConditionalReferentError
            if self.topic.under and self.topic.things.isdisjoint(fitting):
                self.topic = self.topic.under  # "mine a log, and if there is a merchant, sell it"
            given[THING] = self.referent()
        if node.get("about") not in (None, *self.topic.things, *self.asked_things):
            raise UnclearError(NO_REFERENT)
        if node.get("uses"):
            self._check_material(Subtask(name, ()))
        if node.get("there"):
            lacking = [each for each in parameters if each not in given]
            given |= zip(lacking, self.topic.numbers, strict=False)
        arguments = self.arguments(parameters, [[kind] for kind in kinds], given)
        return Subtask(name, tuple(arguments)), given[THING] if THING in parameters else None

    def _check_material(self, subtask: Subtask) -> None:
        """For "with it", which must stand for something that `subtask` uses up."""
        used = {thing for thing in self.topic.things if self.lowered(subtask, (thing,))}
        materials = used & self._filter_usable(self.topic.things)
        if materials & self.topic.conditional:
            raise ConditionalReferentError
        if not materials or self.topic.amount == "perhaps":
            raise UnclearError(NO_REFERENT)

    def _topic_after(
        self, node: Node, subtask: Subtask, thing: str | None, amount: Amount
    ) -> Topic:
        before = self.topic
        numbers = tuple(each for each in subtask.arguments if isinstance(each, int))
        if not thing:
            return (
                Topic(list_named_things(node))
                if node.get("topic")
                else replace(before, numbers=numbers)
            )
        things = frozenset({thing}) | (before.things if node.get("gap") else frozenset())
        first, mixed = not (before.verb and before.things == {thing}), before.verb == subtask.name
        return Topic(things, amount, numbers, verb=subtask.name, first=first, mixed=mixed)

    def _borrowed(self, subtask: Subtask, said: Amount) -> Amount:
        """For a clause that takes its verb from the one before, as in "mine a log and two iron"."""
        last, amount = self.previous or (None, 0)
        if not last or last.name != subtask.name or last == subtask:
            raise UnclearError(VERBLESS)
        if said in ("bare", "vague", "the") and amount == "all":
            return "all"
        if said == "bare" and amount not in ("bare", 1):
            raise UnclearError(HOW_MANY)
        return said

    def _amount(self, said: Amount, thing: str | None) -> Amount:
        """A number, or "all"."""
        topic, known = self.topic, self.topic.amount
        if isinstance(said, int) or said == "all":
            return said
        one_a_pass = said in ("vague", "the") or (known == "each" and "all" not in said)
        if said == "bare" or (self.looping and one_a_pass):
            return 1
        if (topic.mixed and (said, known) != ("it", 1)) or (known == 1 and "them" in said):
            raise UnclearError(WHICH_THINGS)
        if not isinstance(known, int):
            if "all" in said:
                return "all"
        elif said in ("it", "them", "them all") or (said, known) == ("both", 2):
            return known
        elif said == "the" and topic.first and topic.things == {thing}:
            return known  # "mine a log and sell the log"
        raise UnclearError(HOW_MANY)


def _may_end_loop(node: Node) -> bool:
    """As in "while you have iron, sell it, then go home". A counted "sell one iron" is one step of
    several, and so is a "then" that goes on with the same thing."""
    first, rest = node.get("first"), node.get("rest")
    loose = first.get("amount") is not None and not first.get("counted")
    goes_on = rest.get("amount") is not None and not rest.get(THING)
    after_keep = first.tag == "keep" and node.get("later")
    return bool(after_keep or (node.get("pause") and loose and not goes_on))
