"""What things are used for and capable of, as triples. After Chhikara et al. (2023)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import yaml

from pga.utils.errors import PgaError, format_unknown_name
from pga.utils.yaml_files import read_yaml

RELATIONS = ("used_for", "capable_of")
LINKS = 2 * len(RELATIONS) + 1


class Affordances:
    def __init__(self, files: Iterable[Path]) -> None:
        self._objects = defaultdict[tuple[str, str], set[str]](set)
        for path in files:
            for thing, relation, what in _read(path):
                self._objects[thing, relation].add(what)

    def links(self, first: Iterable[str], second: Iterable[str]) -> list[bool]:
        """Whether a word of one names a word of the other, by each relation and each way round,
        and then whether both name the same thing. So a new triple needs no new training."""
        ours, theirs = ({_plain(word) for word in words} for words in (first, second))
        named = [
            [self._named(words, relation) for relation in RELATIONS] for words in (ours, theirs)
        ]
        direct = [
            each & other for own, other in zip(named, (theirs, ours), strict=True) for each in own
        ]
        shared = set().union(*named[0]) & set().union(*named[1])
        return [bool(each) for each in (*direct, shared)]

    def _named(self, words: set[str], relation: str) -> set[str]:
        return {what for word in words for what in self._objects.get((word, relation), ())}


def _read(path: Path) -> list[list[str]]:
    root = read_yaml(path, "a list of triples")
    triples, others = [], [root] if root else []
    for node in root.value if isinstance(root, yaml.SequenceNode) else others:
        parts, place = node.value, f"{path}:{node.start_mark.line + 1}"
        if (
            not isinstance(node, yaml.SequenceNode)
            or [type(each.value) for each in parts] != [str] * 3
        ):
            raise PgaError(
                f"{place}: each line is a triple, such as - [Wood, used_for, build_bridge]"
            )
        triples.append([_plain(each.value) for each in parts])
        if triples[-1][1] not in RELATIONS:
            raise PgaError(f"{place}: {format_unknown_name('relation', parts[1].value, RELATIONS)}")
    return triples


def _plain(word: str) -> str:
    """So that "Used for", "used-for" and "UsedFor" are all `used_for`."""
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", word.strip()).lower()
