"""Translates an instruction with the grammar, sentence by sentence. It never guesses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from pga.core.vocabulary import NUMBER, Vocabulary
from pga.english.behaviour import has_same_behaviour
from pga.english.branches import check_locations
from pga.english.discourse import (
    HOW_MANY,
    NO_REFERENT,
    THING,
    VERBLESS,
    WHICH_THINGS,
    Topic,
    UnclearError,
    parse_tag,
    to_value_node,
)
from pga.english.drafts import Draft, extend_draft
from pga.english.grammar import TAUGHT, Grammar
from pga.english.library import RESCUES, Behaviour, link_program
from pga.english.meaning import Meaning
from pga.english.patterns import Node
from pga.english.sentences import TOO_MANY_READINGS, NotUnderstoodError, Sentence, read_sentences
from pga.english.words import Words, split_words
from pga.lang import tree
from pga.lang.printer import print_module
from pga.lang.program import Program
from pga.repair.domain import Domain
from pga.utils.errors import PgaError

MAX_CHARACTERS = 100_000
MAX_READINGS = 64  # of a sentence
NEGATIONS = {"not", "no", "none", "neither", "unless", "out"}


class Translator:
    def __init__(self, vocabulary: Vocabulary, behaviours: Sequence[Behaviour] = ()) -> None:
        self.vocabulary, self.behaviours, self.domain = vocabulary, behaviours, Domain(vocabulary)
        self.meant = [(phrase, each) for each in behaviours for phrase in each.means]
        self.grammar = Grammar(vocabulary, [phrase for phrase, _ in self.meant])

    def translate(self, text: str) -> Program:
        """Raises `NotUnderstoodError` for words that it cannot place or that have two meanings."""
        if len(text) > MAX_CHARACTERS:
            limit = f"the limit of {MAX_CHARACTERS:,} characters"
            raise PgaError(f"the instruction is longer than {limit}")
        sentences = read_sentences(text, self.grammar)
        self._mark_context(sentences, False, False)
        statements, _ = self._block(sentences, Topic())
        if not statements:
            raise PgaError("the instruction asks for nothing")
        return self._program(statements)

    def rescue(self, words: Words) -> Program | None:
        """What the user has taught for when this whole instruction keeps failing."""
        match = self.match_phrase(words, RESCUES)
        return match[1] if match else None

    def match_phrase(self, words: Words, label: str) -> tuple[Behaviour, Program] | None:
        """Return the most literal behaviour with a `label` phrase that is `words`, and its call."""
        for behaviour in sorted(self.behaviours, key=lambda each: len(each.parameters)):
            for phrase in behaviour.get_phrases(label):
                for node in Grammar(self.vocabulary, [phrase]).chart(words).whole("action"):
                    if node.tag.startswith(TAUGHT):
                        return behaviour, self._program((_call(behaviour, dict(node.bindings)),))
        return None

    def _block(self, sentences: list[Sentence], topic: Topic) -> tuple[tree.Block, Topic]:
        """Only the last statement can still change, so the draft holds no others."""
        settled, draft = list[tree.Statement](), Draft(topic=topic)
        for sentence in sentences:
            if not sentence.only("chatter"):
                if draft.stops:
                    raise sentence.refuse('it is not clear whether this is done after "stop"')
                is_plain = sentence.only("steps") and not sentence.most("if")
                if draft.open_if and is_plain and self.grammar.is_additive(str(sentence.segment)):
                    raise sentence.refuse('it is not clear whether this belongs under the "if"')
                before, draft = draft, self._understand(sentence, draft)
                draft = replace(
                    draft,
                    parallel=draft.parallel and split_words(str(sentence.segment))[:1] != ("now",),
                    whole=draft.statements[:-1] == before.statements,
                    stops=not is_plain and any(each.get("stop") for each in sentence.readings),
                )
            elif thing := sentence.readings[0].get(THING):  # as in "count your gold"
                draft = replace(draft, topic=Topic(frozenset({thing})))
            settled += draft.statements[:-1]
            draft = replace(
                draft,
                statements=draft.statements[-1:],
                inline=sentence.segment.end == ";",
                negative=not NEGATIONS.isdisjoint(sentence.words),
                nested=not sentence.passage and sentence.most("if") > 1,
            )
        if draft.question:
            raise sentences[-1].refuse("nothing says what to do about the answer")
        return (*settled, *draft.statements), draft.topic

    def _understand(self, sentence: Sentence, before: Draft) -> Draft:
        """A taught phrase is used only where the grammar alone has no clear reading."""
        refusals = []
        for rank in sorted(set(map(_taught_parts, sentence.readings))):
            readings = [each for each in sentence.readings if _taught_parts(each) == rank]
            try:
                return self._agreed(sentence, self._drafts(sentence, readings, before))
            except NotUnderstoodError as refusal:
                refusals.append(refusal)
        raise refusals[-1]

    def _drafts(self, sentence: Sentence, readings: list[Node], before: Draft) -> set[Draft]:
        """What the readings that make sense here come to."""
        if len(readings) > MAX_READINGS:
            raise sentence.refuse(TOO_MANY_READINGS)
        passage = cache(partial(self._block, sentence.passage)) if sentence.passage else None
        drafts, causes = set[Draft](), set[str]()
        widest = False
        for reading in readings:
            meaning = Meaning(self.domain, before.topic, self._taught, passage)
            meaning.unlocated |= before.unlocated
            meaning.names_cell, meaning.repeating = sentence.names_cell, sentence.repeated
            try:
                found = extend_draft(before, reading, meaning)
                for draft in found:
                    check_locations(draft.statements, meaning)
                if meaning.passage:
                    raise UnclearError("nothing leads into what follows the colon")
                unlocated = frozenset(meaning.unlocated)
                widest |= _trails_several_clauses(reading)
                drafts.update(replace(draft, unlocated=unlocated) for draft in found)
            except UnclearError as error:
                causes.add(str(error))
        if not drafts:  # far-fetched readings fail for want of a verb or a referent
            cause = min(causes, key=lambda each: (each == VERBLESS, each == NO_REFERENT, each))
            raise sentence.refuse(cause, lasting=cause.startswith((HOW_MANY, "say ")))
        if widest and causes & {NO_REFERENT, WHICH_THINGS, HOW_MANY}:
            # The narrower reading is unclear, which does not show that it is not the one meant.
            raise sentence.refuse('it is not clear how far back "if" reaches')
        return drafts

    def _mark_context(self, sentences: list[Sentence], named: bool, repeated: bool) -> bool:
        """Set `names_cell` and `repeated` of each sentence. Return the last `names_cell`."""
        subtasks = self.vocabulary.subtasks
        for sentence in sentences:
            tags = {part.tag for reading in sentence.readings for part in reading.walk()}
            named |= any(NUMBER in subtasks.get(parse_tag(tag)[0], ()) for tag in tags)
            repeats = repeated or not tags.isdisjoint(("repeat", "while", "until"))
            named = self._mark_context(sentence.passage, named, repeats)
            sentence.names_cell, sentence.repeated = named, repeated
        return named

    def _agreed(self, sentence: Sentence, drafts: set[Draft]) -> Draft:
        """The shortest, if they all behave alike."""
        first, *others = sorted(drafts, key=lambda each: (len(text := repr(each.statements)), text))
        for other in others:
            pair = first.statements, other.statements
            if other.question != first.question:
                raise sentence.refuse("it has two readings")
            if pair[0] != pair[1] and not has_same_behaviour(*map(self._program, pair)):
                shown = "\nor:\n".join(self._source(each).rstrip() for each in pair)
                cause = f"it has two readings, which behave differently:\n{shown}"
                raise sentence.refuse(cause, lasting=True)
            if other.topic != first.topic:
                first = replace(first, topic=Topic(first.topic.things | other.topic.things))
        return first

    def _taught(self, number: int, given: dict[str, Any]) -> tree.Call:
        return _call(self.meant[number][1], given)

    def _source(self, statements: tree.Block) -> str:
        return print_module(tree.Module((), statements), self.vocabulary)

    def _program(self, statements: tree.Block) -> Program:
        source = self._source(statements)
        return link_program(source, "the instruction's program", self.vocabulary, self.behaviours)


def _call(behaviour: Behaviour, given: dict[str, Any]) -> tree.Call:
    return tree.Call(
        behaviour.name, tuple(to_value_node(given[name]) for name in behaviour.parameters)
    )


def _trails_several_clauses(reading: Node) -> bool:
    return any(
        part.tag == "if" and part.get("after") and part.get("body").tag == "then"
        for part in reading.walk()
    )


def _taught_parts(reading: Node) -> int:
    """Taught phrases and their parameters, so that the most literal phrase goes first."""
    return sum(1 + len(part.bindings) for part in reading.walk() if part.tag.startswith(TAUGHT))
