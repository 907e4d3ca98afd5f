"""Builds the frozen program splits of a preset, and measures them."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Bools, Ints, Rows
from pga.core.streams import derive_key, derive_stream, draw_keys
from pga.core.world import Environment, Worlds
from pga.evaluation.suites import TRIALS, generate_episodes
from pga.execution.episodes import Episode
from pga.execution.references import Expert, Oracle
from pga.execution.runner import Runner
from pga.execution.solvable import BATCH, WorldFinder
from pga.lang import tree
from pga.lang.lines import count_tokens
from pga.lang.long_sampler import LongSampler
from pga.lang.program import Program, build_program
from pga.lang.sampler import SHORT, Sampler, Size
from pga.utils.files import write_text


class SplitSpec(NamedTuple):
    """How a split's programs are sampled, and which of them are kept."""

    size: Size
    solved: int  # the fewest of its trial worlds that must suit a program
    fewest_subtasks: int = 0  # in each of its episodes
    most_subtasks: int = 150  # a program that needs more on any world probably never ends there
    fewest_tokens: int = 0
    sampler: type[Sampler] = Sampler
    max_extent: float = math.inf  # larger presets go without, as their trials would take too long


PLAIN = SplitSpec(Size(flows=(1, 5), plain=(1, 3)), solved=16)
COMPLEX = SplitSpec(Size(flows=(5, 8), plain=(4, 7)), solved=8)
BRIEF = SplitSpec(SHORT, solved=16)
LONG = SplitSpec(
    Size(flows=(5, 7), plain=(1, 3)),
    solved=8,
    fewest_subtasks=100,
    most_subtasks=400,
    fewest_tokens=700,
    sampler=LongSampler,
    max_extent=16,
)
SIZES = {
    "train": (4_000, PLAIN),
    "valid": (500, PLAIN),
    "test": (500, PLAIN),
    "valid-complex": (500, COMPLEX),
    "test-complex": (500, COMPLEX),
    "valid-short": (500, BRIEF),
    "test-short": (500, BRIEF),
    "valid-long": (200, LONG),
    "test-long": (200, LONG),
}
MARGIN = 1.15  # in those trials, so that other worlds will seldom fall short of the fewest subtasks


def get_split_specs(environment: Environment) -> dict[str, tuple[int, SplitSpec]]:
    return {name: each for name, each in SIZES.items() if environment.extent <= each[1].max_extent}


def build_splits(environment: Environment, directory: Path, seed: int = 0) -> None:
    """Writes the splits, which share no program, into `directory`."""
    seen: set[str] = set()
    for split, (count, kind) in get_split_specs(environment).items():
        sampler = make_sampler(environment, seed, split, kind.sampler)
        sources = (
            source
            for source in _solvable_programs(environment, sampler, kind)
            if _is_new(source, seen)
        )
        lines = (
            json.dumps({"id": f"{split}-{number:04d}", "program": source}) + "\n"
            for number, source in enumerate(islice(sources, count))
        )
        write_text(directory / f"{split}.jsonl", "".join(lines))


def make_sampler(
    environment: Environment, seed: int, name: str, sampler: type[Sampler] = Sampler
) -> Sampler:
    worlds, rows = environment.worlds(1_000), np.arange(1_000)
    worlds.generate(rows, draw_keys(derive_stream("typical", seed), rows))
    key = derive_key("programs", seed, environment.name, name)
    return sampler(environment.vocabulary, worlds.counts.tolist(), environment.extent, key)


def _is_new(source: str, seen: set[str]) -> bool:
    new = source not in seen
    seen.add(source)
    return new


def _solvable_programs(
    environment: Environment, sampler: Sampler, kind: SplitSpec
) -> Iterator[str]:
    while True:
        yield from (program.source for program in sample_solvable(environment, sampler, kind))


def sample_solvable(
    environment: Environment,
    sampler: Sampler,
    kind: SplitSpec,
    accepts: Callable[[Program], bool] = bool,
) -> list[Program]:
    """Sample one group of programs, and return those that are accepted and suit enough worlds."""
    trees = (sampler.module(kind.size) for _ in range(BATCH // TRIALS))
    programs = [*filter(accepts, (build_program(tree, environment.vocabulary) for tree in trees))]
    key = sampler.random.getrandbits(64)
    if not programs:
        return []
    finder, trials = WorldFinder(environment, programs), np.arange(len(programs) * TRIALS)
    keys = draw_keys(np.array([key], np.uint64), trials)
    fair = finder.try_worlds(trials // TRIALS, keys, kind.most_subtasks).reshape(-1, TRIALS)
    issued = finder.judge.interpreter.machines.subtasks[trials].reshape(-1, TRIALS)
    return [
        program
        for program, suits, subtasks in zip(programs, fair, issued, strict=True)
        if suits.sum() >= kind.solved
        and subtasks.max() <= kind.most_subtasks
        and subtasks[suits].min() >= MARGIN * kind.fewest_subtasks
        and count_tokens(program.source) >= kind.fewest_tokens
        and _runs_at_least(environment, program, kind.fewest_subtasks)
    ]


def _runs_at_least(environment: Environment, program: Program, subtasks: int) -> bool:
    """On each of the worlds that an evaluation gives it."""
    if not subtasks:
        return True
    runner = Runner(environment, generate_episodes(environment, [program]), Expert(), Oracle())
    return all(result.subtasks >= subtasks for result in runner.run())


def measure_suite(environment: Environment, episodes: Sequence[Episode]) -> dict[str, float]:
    """Means over a suite's programs, and over the expert's way through its episodes."""
    programs = list({episode.program: None for episode in episodes})
    witness = _RecordingOracle()
    witness.runner = Runner(environment, episodes, Expert(), witness)
    results = witness.runner.run()
    flows = [list_control_flows(program) for program in programs]
    choices = [flow for each in flows for flow in each if isinstance(flow, tree.If)]
    return {
        "programs": len(programs),
        "tokens": fmean(count_tokens(program.source) for program in programs),
        "control flows": fmean(map(len, flows)),
        "branches": sum(len(flow.branches) + bool(flow.otherwise) for flow in choices)
        / len(programs),
        "subtasks run": fmean(result.subtasks for result in results),
        "conditions seen both ways": len(witness.seen) / len({seen[:2] for seen in witness.seen})
        - 1,
    }


def list_control_flows(program: Program) -> list[tree.Statement]:
    statements = (
        each for procedure in program.tree.procedures for each in tree.walk(procedure.body)
    )
    return [statement for statement in statements if not isinstance(statement, tree.Call)]


class _RecordingOracle(Oracle):
    """Notes the answers that each query in each program gets."""

    runner: Runner

    def __init__(self) -> None:
        self.seen: set[tuple[int, int, bool]] = set()

    def answer(self, worlds: Worlds, rows: Rows, queries: Ints) -> Bools:
        answers, machines = (
            super().answer(worlds, rows, queries),
            self.runner.agent_interpreter.machines,
        )
        places = machines.program[rows].tolist(), machines.address[rows].tolist()
        self.seen.update(zip(*places, answers.tolist(), strict=True))
        return answers
