"""Where the agent gets an answer when it asks what a phrase means."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import yaml

from pga.english.grammar import Grammar
from pga.english.words import Words, join_words
from pga.utils.errors import PgaError
from pga.utils.yaml_files import read_yaml

# From a phrase and what is wrong with it, to English or a program; "" where there is no answer.
Guide = Callable[[Words, str], str]


def decline_guidance(phrase: Words, trouble: str) -> str:
    return ""


def ask_terminal(phrase: Words, trouble: str) -> str:
    question = f"How do I {join_words(phrase)!r}? Answer in English or as a program"
    print(f"{trouble}\n{question}, and end with an empty line.", file=sys.stderr)
    return "".join(iter(lambda: line if (line := sys.stdin.readline()).strip() else "", ""))


def read_guidance(path: Path, grammar: Grammar) -> dict[Words, str]:
    """Return the answers in a YAML file of `phrase: answer`."""
    root = read_yaml(path, "guidance", "; quote an answer that has a colon")
    if root and not isinstance(root, yaml.MappingNode):
        raise PgaError(f"{path}: each line of guidance is `phrase: what to do`")
    answers: dict[Words, str] = {}
    for key, answer in root.value if root else ():
        place = f"{path}:{key.start_mark.line + 1}"
        if not (isinstance(key.value, str) and isinstance(answer.value, str)):
            raise PgaError(f"{place}: a phrase and its answer are both text")
        if (phrase := grammar.words(key.value.strip(" .!?"))) in answers:
            raise PgaError(f"{place}: {key.value!r} is explained twice")
        answers[phrase] = answer.value
    return answers


def is_program_source(answer: str) -> bool:
    """English has no word that is directly followed by a bracket."""
    return bool(re.search(r"^\s*\w+\(|\w\[", answer, re.MULTILINE))
