"""The English that a world understands: the common rules, the world's own, and taught phrases."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

from pga.core.vocabulary import NUMBER, Vocabulary
from pga.english.patterns import (
    Chart,
    Pattern,
    Rules,
    Slot,
    Terminal,
    compile_pattern,
    literals,
    walk_pattern,
)
from pga.english.words import NUMBERS, ROUND, Words, match_numbers, split_words, stems
from pga.utils.errors import PgaError
from pga.utils.files import DATA, read_text

MAX_UNKNOWN = 12  # words in a phrase that can be asked about
TAUGHT, UNKNOWN = "taught ", "unknown"  # tags


class Grammar:
    def __init__(self, vocabulary: Vocabulary, taught: Sequence[str] = ()) -> None:
        """`taught` are phrases, in which `{name}` stands for any symbol or number."""
        common, path = _read(DATA / "envs" / "reading.yaml"), vocabulary.directory / "reading.yaml"
        own = _read(path) if path.exists() else _from_names(vocabulary)
        self.rules: Rules = {}
        for name, patterns in [*common["rules"].items(), *own.items()]:
            tagged = patterns if isinstance(patterns, dict) else {"": patterns}
            self.rules.setdefault(name, []).extend(
                (tag, compile_pattern(text)) for tag, texts in tagged.items() for text in texts
            )
        self.ignored, self.irregular = set(common["ignored"]), common["irregular"]
        self.openers = set(common["openers"])
        self.known = {word for each in self.rules.values() for _, p in each for word in literals(p)}
        self.known |= {*NUMBERS, *ROUND}
        self.limiters, self.restrictive = set(common["limiters"]), set(common["restrictive"])
        self.additive, self.noun_words = set(common["additive"]), self._list_words("nouns")
        self.quantity_words = {*NUMBERS, *ROUND, *common["determiners"], *self.noun_words}
        self.taught = set[str]()
        for number, phrase in enumerate(taught):
            pattern = self.taught_pattern(phrase)
            if not any(word.isalnum() for word in literals(pattern)):
                raise PgaError(f"the taught phrase {phrase!r} has no word that counts")
            self.rules["action"].append((f"{TAUGHT}{number}", pattern))
            self.taught.update(literals(pattern))

    def words(self, text: str) -> Words:
        """Without those that add nothing, and with verbs in their plain form."""
        words: list[str] = []
        typed = split_words(text)
        for word, following in zip(typed, [*typed[1:], ""], strict=False):
            if word in self.limiters and (following in self.quantity_words or following.isdigit()):
                word = "only"  # "just 3 gold" is not "3 gold"
            # "The gold you already have" is not all of it. The grammar has no reading for that.
            relative = words[-1:] == ["you"] and {*words[-2:-1]} & {"that", *self.noun_words}
            ignored = word in self.ignored and not (relative and word in self.restrictive)
            if not ignored and (word != "," or words[-1:] not in ([], [","])):
                forms = word, self.irregular.get(word), *stems(word)
                words.append(next((form for form in forms if form in self.known), word))
        return tuple(words[:-1] if words[-1:] == [","] else words)

    def is_additive(self, text: str) -> bool:
        """Whether `text` has a word such as "too", which ties it to the step before it."""
        return not self.additive.isdisjoint(split_words(text))

    def _list_words(self, rule: str) -> set[str]:
        """Return every word that `rule` can match. It must not be recursive."""
        parts = [part for _, pattern in self.rules.get(rule, ()) for part in walk_pattern(pattern)]
        nested = (self._list_words(part.rule) for part in parts if isinstance(part, Slot))
        return {part for part in parts if isinstance(part, str)}.union(*nested)

    def taught_pattern(self, phrase: str) -> Pattern:
        """Its words stay words, whatever they would mean in a pattern."""
        pattern: list[str | Slot] = []
        for part in phrase.split("}"):
            text, opened, name = part.partition("{")
            # `words` drops commas at the ends, so mark those.
            pattern += self.words(f"0 {text} 0")[1:-1]
            pattern += [Slot(name.strip(), "value")] * bool(opened)
        return tuple(pattern)

    def chart(self, words: Words, guess: bool = False) -> Chart:
        """With `guess`, any few words may be a clause, so that an unknown phrase can be found."""
        terminals: dict[str, Terminal] = {NUMBER: match_numbers}
        return Chart(
            self.rules,
            terminals | ({UNKNOWN: partial(_any_words, self.openers)} if guess else {}),
            words,
        )

    def strange(self, words: Words) -> list[str]:
        unplaced = (
            w
            for w in words
            if w not in self.known | self.taught and not any(match_numbers((w,), 0))
        )
        return list(dict.fromkeys(unplaced))


def _any_words(openers: set[str], words: Words, start: int) -> Iterator[tuple[Words, int]]:
    if {*words[start : start + 1]} & openers or words[start - 1 : start] == ("keep",):
        return
    for end in range(start + 1, min(len(words), start + MAX_UNKNOWN) + 1):
        if (phrase := words[start:end]).count("(") == phrase.count(")"):
            yield phrase, end


@cache
def _read(path: Path) -> dict[str, Any]:
    return yaml.load(read_text(path, 1_000_000), yaml.BaseLoader)


def _from_names(vocabulary: Vocabulary) -> dict[str, Any]:
    """For a world with no reading.yaml: "switch on the hall", "the hall is lit"."""

    def said(name: str) -> str:
        return " ".join(split_words(name.replace("_", " ")))

    def form(name: str, kinds: list[str]) -> tuple[str, str]:
        names = [f"a{number}" for number in range(len(kinds))]
        slots = " [,] ".join(f"[the] {{{each}:value}}" for each in names)
        return f"{name}({', '.join(names)})", slots

    rules: dict[str, Any] = {"action": {}, "query": {}}
    rules["value"] = {"same": [f"{said(symbol)} <it={symbol}>" for symbol in vocabulary.kinds]}
    for name, kinds in vocabulary.subtasks.items():
        header, slots = form(name, kinds)
        rules["action"][header] = [f"{said(name)} {slots}"]
    for name, count in vocabulary.sources.items():
        header, slots = form(count, vocabulary.counts[count])
        state = said(name.removeprefix("is_"))
        rules["query"].setdefault(header, []).append(
            f"{slots} is [not <not=yes>] {state} <sign=any>"
            if name in vocabulary.predicates
            else f"{state} [in|of|for] {slots} is {{bound}}"
        )
    return rules
