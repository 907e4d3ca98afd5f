"""How often a translation behaves as the instruction's own program does.

python -m benchmarks.english [--split valid] [--endpoint URL --model NAME]
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Iterable

from tabulate import tabulate

import pga
from pga.cli.options import add_endpoint, create_endpoint
from pga.english.behaviour import has_same_behaviour
from pga.english.model import ModelTranslator
from pga.english.translate import Translator
from pga.evaluation.suites import load_split
from pga.lang.english import describe
from pga.utils.files import DATA
from pga.worlds import load_environment

Pairs = list[tuple[str, pga.Program]]


def free_wording(split: str) -> Pairs:
    lines = (
        (DATA / "programs" / "english" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    )
    return [(each["english"], pga.parse(each["program"])) for each in map(json.loads, lines)]


def described(split: str) -> Pairs:
    programs = load_split(load_environment("standard"), split)
    return [(describe(program, seed), program) for seed, program in enumerate(programs)]


def score(
    translate: Callable[[str], pga.Program], pairs: Iterable[tuple[str, pga.Program]]
) -> Counter[str]:
    tally = Counter({"right": 0, "refused": 0, "wrong": 0, "milliseconds": 0})
    for english, program in pairs:
        started, translated = time.perf_counter(), None
        try:
            translated = translate(english)
        except pga.PgaError:
            tally["refused"] += 1
        tally["milliseconds"] += round(1_000 * (time.perf_counter() - started))
        if translated:
            tally["right" if has_same_behaviour(translated, program) else "wrong"] += 1
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--count", type=int, help="of each set, at most")
    add_endpoint(parser)
    options = parser.parse_args()
    vocabulary, endpoint = load_environment("standard").vocabulary, create_endpoint(options)
    translator = ModelTranslator(endpoint, vocabulary) if endpoint else Translator(vocabulary)
    sets = {f"free wording, {options.split}": free_wording(options.split)} | {
        f"describer, {split}": described(split)
        for split in (options.split, f"{options.split}-complex")
    }
    rows = [
        {"set": name} | score(translator.translate, pairs[: options.count])
        for name, pairs in sets.items()
    ]
    print(tabulate(rows, "keys", "github"))
