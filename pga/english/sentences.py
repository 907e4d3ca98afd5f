"""Finds an instruction's sentences, every reading of each, and which lie under a colon."""

from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from pga.english.grammar import UNKNOWN, Grammar
from pga.english.patterns import Node, TooManyReadingsError
from pga.english.words import Segment, Words, join_words, segments
from pga.lang.faults import MAX_DEPTH
from pga.utils.errors import PgaError, format_input

MAX_WORDS = 200  # in a sentence
MAX_LINES = 8  # over which a sentence without a full stop may be wrapped
TOO_MANY_READINGS = "it has too many readings; use shorter sentences"


class NotUnderstoodError(PgaError):
    def __init__(self, message: str, phrase: Words, lasting: bool = True) -> None:
        super().__init__(message)
        self.phrase = phrase  # which the user could explain
        self.lasting = lasting  # whether an explanation would hold in other sentences too


@dataclass
class Sentence:
    segment: Segment
    words: Words
    readings: list[Node] = field(default_factory=list)
    passage: list[Sentence] = field(default_factory=list)  # what follows its colon
    names_cell: bool = False  # it, or one before it, has a subtask that takes coordinates
    repeated: bool = False  # it is in the passage of a loop

    def __str__(self) -> str:
        text = str(self.segment)
        return repr(text if len(text) <= 120 else f"{text[:117]}...")

    def only(self, tag: str) -> bool:
        return all(reading.tag == tag for reading in self.readings)

    def most(self, tag: str) -> int:
        """How many parts with this tag any one reading has."""
        return max(sum(part.tag == tag for part in each.walk()) for each in self.readings)

    def refuse(self, cause: str, lasting: bool = False) -> NotUnderstoodError:
        return NotUnderstoodError(f"in {self}: {cause}", self.words, lasting)


def read_sentences(text: str, grammar: Grammar) -> list[Sentence]:
    return _nested([each for segment in segments(text) for each in _cut(segment, grammar)])


def _read(segment: Segment, grammar: Grammar) -> Sentence:
    sentence = Sentence(segment, words := grammar.words(str(segment)))
    if len(words) > MAX_WORDS:
        return sentence
    try:
        readings = grammar.chart(words).whole("sentence")
        if segment.end == ":":  # a heading, or else it has a "do this", said or not
            chatter = [each for each in readings if each.tag == "chatter"]
            said = [each for each in readings if any(part.tag == "passage" for part in each.walk())]
            unsaid = *words, ",", "do", "this"
            readings = chatter or said or grammar.chart(unsaid).whole("sentence")
    except TooManyReadingsError:
        raise sentence.refuse(TOO_MANY_READINGS) from None
    sentence.readings = readings
    return sentence


def _cut(segment: Segment, grammar: Grammar) -> list[Sentence]:
    """Line breaks may end sentences, or only wrap them."""
    lines, count = segment.lines, len(segment.lines)
    capitals = [line[:1].isupper() and not line.isupper() for line in lines]

    @cache
    def span(start: int, stop: int) -> Sentence:
        end = segment.end if stop == count else "."
        return _read(segment._replace(lines=lines[start:stop], end=end), grammar)

    def stands(start: int, stop: int) -> bool:
        goes_on = stop < count and lines[stop - 1].endswith(",")
        return not goes_on and bool(span(start, stop).readings)

    def wrapped(start: int) -> bool:
        return bool(segment.end) and not any(capitals[start + 1 :])

    if wrapped(0) and stands(0, count):
        return [span(0, count)]
    if all(stands(start, start + 1) for start in range(count)):
        return [span(start, start + 1) for start in range(count)]

    # Up to each line: the fewest capitals that start no sentence, in how many ways, the last cut.
    best, reached = {0: (0, 1, 0)}, 0
    for stop in range(1, count + 1):
        starts = (n for n in range(stop - MAX_LINES, stop) if n in best and stands(n, stop))
        if ways := [(best[n][0] + sum(capitals[n + 1 : stop]), best[n][1], n) for n in starts]:
            joined, _, start = min(ways)
            best[stop] = joined, sum(each[1] for each in ways if each[0] == joined), start
            reached = stop
    if reached < count:  # the phrase is looked for in a line and in those that commas tie to it
        ends = (n + 1 for n in range(reached, count) if not lines[n].endswith(","))
        raise _unplaced(span(reached, count if wrapped(reached) else next(ends, count)), grammar)
    if best[count][1] > 1:
        whole = Sentence(segment, ())
        raise PgaError(f"in {whole}: it is not clear where its sentences end; add full stops")
    cuts = [count]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][2])
    return [span(*each) for each in pairwise(cuts[::-1])]


def _unplaced(sentence: Sentence, grammar: Grammar) -> PgaError:
    """Names the phrase of the reading that leaves the least unexplained, in the fewest pieces."""
    words = sentence.words
    if len(words) > MAX_WORDS:
        return PgaError(f"{sentence}: a sentence has at most {MAX_WORDS} words")
    try:
        guesses = grammar.chart(words, guess=True).whole("sentence")
    except TooManyReadingsError:
        guesses = []
    unknowns = ([p.get("words") for p in each.walk() if p.tag == UNKNOWN] for each in guesses)
    phrase, *_ = min(
        unknowns, key=lambda parts: (sum(len(each) + 1.5 for each in parts), parts), default=[words]
    )
    named = ", ".join(map(format_input, grammar.strange(words)[:8])) or format_input(
        join_words(phrase)
    )
    return NotUnderstoodError(f"in {sentence}: cannot place {named}", phrase)


def _nested(sentences: list[Sentence]) -> list[Sentence]:
    """What follows a colon is the list or the indented lines below it. Otherwise it runs to a
    closing sentence, if there are any, or to a full stop."""
    closed = any(each.only("close") for each in sentences)
    top: list[Sentence] = []
    opened: list[Sentence] = []

    def listed(opener: Sentence) -> bool:
        indented = any(each.segment.depth > opener.segment.depth for each in opener.passage[:1])
        return indented and not closed

    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        while opened and listed(opened[-1]) and sentence.segment.depth <= opened[-1].segment.depth:
            opened.pop()
        if sentence.only("close") and opened:
            opened.pop()
            continue
        (opened[-1].passage if opened else top).append(sentence)
        if sentence.segment.end == ":" and not sentence.only("chatter"):
            opened.append(sentence)
            if len(opened) > MAX_DEPTH // 2:
                raise sentence.refuse("it is nested too deeply")
        while opened and not (closed or listed(opened[-1]) or sentence.segment.end in (";", ":")):
            opener = opened.pop()
            if following and not _lies_outside(following, opener):
                raise following.refuse(f"it is not clear whether this belongs under {opener}")
    if closed and opened:
        raise opened[-1].refuse("nothing closes this part")
    return top


def _lies_outside(following: Sentence, opener: Sentence) -> bool:
    """It does if it says so, or if the colon has had several steps on its own line already."""
    marked = any(
        each.get("outside") or each.tag in ("else", "chatter") for each in following.readings
    )
    several = len(opener.passage) > 1 or any(each.most("then") for each in opener.passage)
    dedented = following.segment.depth < opener.segment.depth
    return marked or dedented or (several and opener.segment.inline)
