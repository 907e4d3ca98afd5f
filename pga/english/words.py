"""Cuts an instruction into segments, and those into plain words."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from pga.lang.english import NUMBER_WORDS

Words = tuple[str, ...]
TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: n for n, word in enumerate([*NUMBER_WORDS, *TEENS.split()])}
ROUND = {word: 20 + 10 * n for n, word in enumerate(TENS.split())}
# The apostrophe is optional wherever what is left is no other word.
CONTRACTIONS = {
    r"\b(is|are|do|does|have|has)n'?t\b": r"\1 not",
    r"\b(there|that)'?s\b": r"\1 is",
    r"\bits\b": "it is",
    r"\blet'?s\b": "let us",
    r"\b(you|they)'?re\b": r"\1 are",
    r"\b(you|we)'?ve\b": r"\1 have",
    r"\b(can'?t|cannot)\b": "can not",
    r"'s\b": " is",
    r"'m\b": " am",
    r"'d\b": " would",
    r"'ll\b": " will",
    r"\bx ?(\d+)\b(?! ?,? ?(and )?y)": r"\1 times",
    r"\b(\d+)x\b": r"\1 times",
    r"(?<=\d),(?=\d{3}\b)": "",
    r"&": " and ",
    r" [-\u2013\u2014]+ |\u2014": ", ",
}
WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[<>!=]=|\S")
OTHERWISE = r"(?<=[\w,)]) +(?=(?:and |but )?(?:or )?(?:otherwise|else)\b)"
BRANCH = re.compile(
    rf"{OTHERWISE}|(?<=,) *(?=(?:and |but )?if (?:not\b|you don.?t ?,|there isn.?t ?,))"
)


class Segment(NamedTuple):
    """A sentence, or the part of one up to a colon, a semicolon or an "otherwise"."""

    lines: list[str]  # as they were typed
    end: str  # ".", "?", ":", ";" if the sentence goes on, or "" where nothing was typed
    depth: int = 0  # its indent, and one more for an item of a list
    inline: bool = True  # what follows it starts on the same line

    def __str__(self) -> str:
        return " ".join(" ".join(self.lines).split())


def segments(text: str) -> Iterator[Segment]:
    text = unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\u2019", "'")
    blocks = list(_blocks(text.rstrip().strip('"\u201c\u201d')))
    for (depth, lines), (next_depth, _) in pairwise([*blocks, (0, [])]):
        block = "\n".join(lines)
        heads = next_depth > depth and block[-1] not in ".:;?!"  # as if it had a colon
        pieces = re.split(r"([:;?]|!(?!=)|\.(?!(?<=\d\.)\d))", block + ":" * heads)
        for piece, end, rest in zip_longest(pieces[::2], pieces[1::2], pieces[2::2], fillvalue=""):
            parts = [part for part in _branches(piece) if part.strip(", \n")]
            for number, part in enumerate(parts, 1):
                own_end = end.replace("!", ".") if number == len(parts) else ";"
                yield Segment(
                    part.strip().split("\n"), own_end, depth, bool(rest.partition("\n")[0].strip())
                )


def _blocks(text: str) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines that may be one wrapped text, each with its depth."""
    numbered = r"|\d+[.)]" if re.search(r"^\s*1[.)]\s", text, re.MULTILINE) else ""
    margin = re.compile(rf"( *)((?:[-*\u2022]{numbered}) +)?")
    depth, column, lines = 0, 0, list[str]()
    for line in text.expandtabs(4).splitlines():
        found = margin.match(line)
        assert found
        if lines and (found[2] or found.end() != column or not line.strip()):
            yield depth, lines
            lines = []
        if rest := line[found.end() :].strip():
            if not lines:
                depth, column = len(found[1]) + bool(found[2]), found.end()
            lines.append(rest)
    if lines:
        yield depth, lines


def _branches(sentence: str) -> list[str]:
    cuts, flat = [0], re.sub(r"\s", " ", sentence).lower()
    for found in BRANCH.finditer(flat):
        before = flat[: found.start()].rstrip(" ,").rpartition(" ")[2]
        if before not in ("or", "and", "but", "anything"):
            cuts.append(found.end())
    return [sentence[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def split_words(text: str) -> Words:
    text = text.lower().replace("\u2019", "'")
    for short, long in CONTRACTIONS.items():
        text = re.sub(short, long, text)
    return tuple(WORD.findall(re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text)))


def match_numbers(words: Words, start: int) -> Iterator[tuple[int, int]]:
    """Each number that starts there, with the place where it ends."""
    word, following = (*words[start : start + 2], "", "")[:2]
    if word.isascii() and word.isdigit() and len(word) < 10:
        yield int(word), start + 1
    elif word in ROUND and 0 < NUMBERS.get(following, 0) < 10:
        yield ROUND[word] + NUMBERS[following], start + 2
    elif word in ROUND or word in NUMBERS:
        yield (NUMBERS | ROUND)[word], start + 1


def join_words(words: Words) -> str:
    return " ".join(words).replace(" ,", ",").replace("( ", "(").replace(" )", ")")


def stems(word: str) -> list[str]:
    """What a word could be an inflection of."""
    root = re.sub("(ing|ed)$", "", word)
    return [root, f"{root}e", root[:-1]] if root != word and len(root) > 2 else []
