"""Named splits and users' programs, paired with generated worlds that can solve them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from pga.core.streams import derive_key, derive_stream, draw_keys
from pga.core.world import Environment, Levels
from pga.evaluation import levels
from pga.evaluation.episode_files import parse_episode
from pga.execution.episodes import Episode
from pga.execution.solvable import BATCH, WorldFinder
from pga.lang.compile import Code
from pga.lang.program import Program, parse, read_programs
from pga.utils.cache import compute_source_digest, load_cached
from pga.utils.errors import PgaError, format_unknown_name
from pga.utils.files import PACKAGE, expand_user_path
from pga.utils.records import read_records

WORLDS_PER_PROGRAM = 10
TRIALS = 256  # worlds on which a program is rehearsed, to see whether they suit it
SPLIT_SCHEME = "split:"


def list_split_files(environment: Environment, directory: Path | None = None) -> dict[str, Path]:
    """A split is a frozen file, or a directory of programs."""
    directory = directory or environment.splits
    paths = [*directory.glob("*.jsonl"), *directory.glob("[!._]*/")] if directory else []
    return {path.stem: path for path in sorted(paths)}


def load_split(environment: Environment, name: str, directory: Path | None = None) -> list[Program]:
    """The programs of a split. Those of a frozen one are named by their ids."""
    files = list_split_files(environment, directory)
    if name not in files:
        raise PgaError(_no_split(environment, name, list(files)))
    if files[name].is_dir():
        return read_programs(files[name], environment.vocabulary)
    return _parse_split(environment, files[name].read_text(encoding="utf-8"))


def _no_split(environment: Environment, name: str, known: list[str]) -> str:
    if known:
        return format_unknown_name("split", name, known)
    return f"'{environment.name}' has no program splits, so name a file or directory of programs"


@lru_cache(maxsize=8)  # a sweep's jobs and a vector of envs all ask for the same few
def _parse_split(environment: Environment, text: str) -> list[Program]:
    vocabulary = environment.vocabulary

    def compile_programs() -> list[tuple[str, str, str, Code]]:
        entries = map(json.loads, text.splitlines())
        programs = (parse(entry["program"], entry["id"], vocabulary) for entry in entries)
        return [(each.name, each.source, each.canonical, each.code) for each in programs]

    sources = [compute_source_digest(PACKAGE / name) for name in ("lang", "core", "evaluation")]
    return [
        Program.create(name, source, vocabulary, canonical=canonical, code=code)
        for name, source, canonical, code in load_cached(
            (text, vocabulary, sources), compile_programs
        )
    ]


def read_held_out_sources(environment: Environment) -> set[str]:
    """The canonical text of every program in a split other than `train`."""
    sources = set[str]()
    for name, path in list_split_files(environment).items():
        if name != "train" and path.is_dir():
            sources |= {program.canonical for program in load_split(environment, name)}
        elif name != "train":
            lines = path.read_text(encoding="utf-8").splitlines()
            sources |= {json.loads(line)["program"] for line in lines}
    return sources


def resolve_split(environment: Environment, source: str) -> str | None:
    """Return the split that `source` names, or None if it names a file or a directory."""
    if source.startswith(SPLIT_SCHEME):
        return source.removeprefix(SPLIT_SCHEME)
    splits = (
        ["train", *levels.SPLITS]
        if isinstance(environment, Levels)
        else list(list_split_files(environment))
    )
    path = expand_user_path(source)
    if source not in splits:
        if not path.exists():
            cause = _no_split(environment, source, splits)
            raise PgaError(f"{source}: no such file or directory, and {cause}")
        return None
    is_the_split = path.resolve() == list_split_files(environment).get(source, Path("/")).resolve()
    if path.exists() and not is_the_split:
        raise PgaError(
            f"{source!r} is both a split and a path here; "
            f"write ./{source} or {SPLIT_SCHEME}{source}"
        )
    return source


def load_programs(environment: Environment, source: str) -> list[Program]:
    """A split by its name, or else the programs in a file or directory."""
    if split := resolve_split(environment, source):
        return load_split(environment, split)
    return read_programs(expand_user_path(source), environment.vocabulary)


def load_training_programs(environment: Environment, source: str) -> list[Program]:
    """The same, and refuses a program that no generated world can solve.

    Levels have no programs in their `train` split, since their worlds set the missions.
    """
    split = resolve_split(environment, source)
    if isinstance(environment, Levels) and split == "train":
        return []
    programs = load_programs(environment, source)
    if (
        not split or list_split_files(environment)[split].is_dir()
    ):  # a frozen one is known to be sound
        generate_episodes(environment, programs, worlds_each=1)
    return programs


def load_split_suites(
    environment: Environment, split: str, worlds_each: int = WORLDS_PER_PROGRAM
) -> dict[str, list[Episode]]:
    """The episodes of a split, as one suite or as one for each level."""
    if isinstance(environment, Levels):
        return levels.create_level_suites(environment, split)
    if split.endswith("-repair") and (path := list_split_files(environment).get(split)):
        parsed: dict[str, Program] = {}  # these suites have their worlds frozen too
        return {
            split: [
                replace(parse_episode(environment, origin, record, parsed), fewest=record["fewest"])
                for origin, record in read_records(path)
            ]
        }
    programs = _select_suited(environment, split, load_split(environment, split))
    return {split: generate_episodes(environment, programs, worlds_each)}


def _select_suited(environment: Environment, split: str, programs: list[Program]) -> list[Program]:
    """Leave out the programs of a preset's split that its changed generator can seldom solve."""
    if not environment.spec.options:
        return programs
    finder, trials = WorldFinder(environment, programs), np.arange(len(programs) * TRIALS)
    solved = [
        finder.try_worlds(batch // TRIALS, draw_keys(derive_stream("suited"), batch % TRIALS))
        for batch in np.array_split(trials, -(-len(trials) // BATCH))
    ]
    if not (indices := np.flatnonzero(np.concatenate(solved).reshape(-1, TRIALS).any(1))).size:
        raise PgaError(f"no program of the split {split!r} suits {environment.spec.options}")
    return [programs[index] for index in indices]


def load_validation_episodes(environment: Environment, source: str) -> list[Episode]:
    """From a split by its name, or else from the programs in a file or directory."""
    split = resolve_split(environment, source)
    if split and (isinstance(environment, Levels) or not split.endswith("-repair")):
        return [each for suite in load_split_suites(environment, split).values() for each in suite]
    return generate_episodes(environment, load_programs(environment, source))


def generate_episodes(
    environment: Environment,
    programs: Sequence[Program],
    worlds_each: int = WORLDS_PER_PROGRAM,
) -> list[Episode]:
    """A program's worlds depend only on its canonical text and the preset."""
    streams = [
        derive_key("evaluation", environment.name, program.canonical, number)
        for program in programs
        for number in range(worlds_each)
    ]
    finder = WorldFinder(environment, programs)
    keys = finder.find(np.arange(len(programs)).repeat(worlds_each), np.array(streams, np.uint64))
    layouts = []
    for start in range(0, len(keys), BATCH):
        rows = np.arange(len(batch := keys[start : start + BATCH]))
        finder.judge.worlds.generate(rows, batch)
        layouts += finder.judge.worlds.layouts(rows)
    pairs = ((program, number) for program in programs for number in range(worlds_each))
    return [
        Episode(f"{program.name}/{number}", program, layout, f"env={environment.name}")
        for (program, number), layout in zip(pairs, layouts, strict=True)
    ]
