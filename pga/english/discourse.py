"""What has been spoken of so far, which is what "it", "one" and "them" can stand for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pga.core.vocabulary import NUMBER
from pga.english.patterns import Node
from pga.lang import tree
from pga.lang.conditions import Argument, Subject
from pga.repair.domain import Domain, Subtask

THING = "thing"  # the parameter that is counted, and that a pronoun can stand for
VERBLESS = "a verb is missing"
NO_REFERENT = "it is not clear which thing is meant"
WHICH_THINGS = "it is not clear which things are meant"
HOW_MANY = "it is not clear how many are meant"
UNDER_THE_IF = 'it is not clear whether this belongs under the earlier "if"'
ONE_CELL = (
    'it is not clear whether this is about one cell, which cannot be counted, or "on the map"'
)


class UnclearError(Exception):
    """This reading has no single meaning."""


class ConditionalReferentError(UnclearError):
    """A pronoun stands for something that exists only if an earlier condition held."""

    def __init__(self) -> None:
        super().__init__('it refers to something that exists only under an earlier "if"')


@dataclass(frozen=True)
class Topic:
    things: frozenset[str] = frozenset()
    # How many "it" or "them" is: a number, "each" within a loop, or "perhaps" after an `if`.
    amount: int | str | None = None
    numbers: tuple[int, ...] = ()  # of the last subtask that took some, for "there"
    last: Subtask | None = None
    verb: str = ""  # of the last subtask on a thing
    first: bool = True  # that was the first on its thing
    mixed: bool = False  # the one before it had the same verb
    under: Topic | None = None  # what an `if` about other things has interrupted
    conditional: frozenset[str] = frozenset()  # things that only the latest `if` has introduced
    inside: Topic | None = None  # the topic at the end of that `if`'s branch


class Discourse:
    """The state of one reading, as it is worked through."""

    def __init__(self, domain: Domain, topic: Topic) -> None:
        self.domain, self.vocabulary, self.topic = domain, domain.vocabulary, topic
        self.leans = False  # it has left out words that were said earlier
        self.earlier = topic.last  # the subtask before the condition at hand
        self.unlocated: set[Subject] = set()  # counts whose location the words leave open
        self.names_cell = False  # some subtask so far, or in this sentence, takes coordinates

    def referent(self) -> str:
        if len(self.topic.things) != 1:
            raise UnclearError(NO_REFERENT)
        self.leans = True
        return next(iter(self.topic.things))

    def arguments(
        self, parameters: list[str], kinds: Sequence[Sequence[str]], given: dict[str, Any]
    ) -> Iterator[Argument]:
        """One that is not given is the wildcard of its kind, if there is one."""
        for parameter, allowed in zip(parameters, kinds, strict=True):
            value = given.get(parameter, self.vocabulary.wildcards.get(allowed[0]))
            if value is None:
                raise UnclearError(f"no {allowed[0]} is given")
            if self.vocabulary.kinds.get(value, NUMBER) not in allowed:
                raise UnclearError(f"{value} cannot be the {allowed[0]} here")
            yield value

    def lowered(self, subtask: Subtask | None, symbols: Sequence[object]) -> list[Subject]:
        """The counts of these symbols that a subtask uses up."""
        counts = (each for each in self.vocabulary.quantities if each[1:] == symbols)
        return [each for each in counts if subtask and self.domain.change(subtask, each) < 0]

    def change(self, body: tree.Block, subject: Subject) -> int:
        return sum(self.domain.change(each, subject) for each in self.subtasks(body))

    def subtasks(self, body: tree.Block) -> Iterator[Subtask]:
        for call in tree.walk(body):
            if isinstance(call, tree.Call) and call.name in self.vocabulary.subtasks:
                yield Subtask(call.name, tuple(map(to_argument, call.arguments)))


def parse_tag(tag: str) -> tuple[str, list[str]]:
    """The name and the parameters in a tag such as "place(thing, x, y)"."""
    name, _, parameters = tag.removesuffix(")").partition("(")
    return name, parameters.replace(",", " ").split()


def list_named_things(node: Node) -> frozenset[str]:
    """Those that a reading names outright."""
    return frozenset(part.get(key) for part in node.walk() for key in (THING, "topic")) - {None}


def to_value_node(argument: Argument) -> tree.Value:
    return tree.Number(argument) if isinstance(argument, int) else tree.Name(argument)


def to_argument(value: tree.Value) -> Argument:
    return value.text if isinstance(value, tree.Name) else value.value
