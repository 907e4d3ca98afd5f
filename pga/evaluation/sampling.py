"""Samples a user's own disjoint sets of programs."""

import re
from collections.abc import Collection, Mapping

from pga.core.world import Environment, Levels
from pga.evaluation.splits import PLAIN, make_sampler, sample_solvable
from pga.evaluation.suites import read_held_out_sources
from pga.lang.program import Program
from pga.lang.sampler import CONSTRUCTS, SamplerConfig, Size
from pga.utils.errors import PgaError, format_unknown_name

HELD_OUT_COUNT = 500
MAX_EMPTY_GROUPS = 100  # in a row, each of 32 programs


def sample_program_sets(
    environment: Environment, configs: Mapping[str, SamplerConfig], excluded: Collection[str] = ()
) -> dict[str, list[Program]]:
    """Return programs for each name in `configs`, which pass `check_solvable` on some worlds.

    No program occurs twice, in a held-out split of `environment`, or in the canonical texts
    `excluded`.
    """
    if isinstance(environment, Levels):
        raise PgaError(f"env={environment.name} sets its own missions, so it has no sampler")
    vocabulary = environment.vocabulary
    words = [*CONSTRUCTS, *vocabulary.subtasks, *vocabulary.sources, *vocabulary.kinds]
    for config in configs.values():
        for word in {*config.exclude, *config.require}.difference(words):
            raise PgaError(format_unknown_name("word to exclude or require", word, words))
    used = read_held_out_sources(environment) | set(excluded)
    return {name: _sample_set(environment, name, config, used) for name, config in configs.items()}


def _sample_set(
    environment: Environment, name: str, config: SamplerConfig, used: set[str]
) -> list[Program]:
    sampler = make_sampler(environment, config.seed, f"own {name}")
    sampler.restrict(config.exclude, config.max_depth)
    if config.min_flows and not any(sampler.flow_weights.values()):
        raise PgaError(f"{name}: no control flow is left to sample, so set min_flows=0")
    size = Size((config.min_flows, config.max_flows), (config.min_subtasks, config.max_subtasks))

    def accepts(program: Program) -> bool:
        return program.source not in used and set(config.require) <= set(
            re.findall(r"\w+", program.source)
        )

    programs, empty_count = list[Program](), 0
    while len(programs) < config.count:
        previous_count = len(programs)
        for program in sample_solvable(environment, sampler, PLAIN._replace(size=size), accepts):
            if len(programs) < config.count and program.source not in used:
                used.add(program.source)
                programs.append(program.rename(f"{name}-{len(programs):04d}"))
        empty_count = empty_count + 1 if len(programs) == previous_count else 0
        if empty_count == MAX_EMPTY_GROUPS:
            raise PgaError(
                f"{name}: only {len(programs):,} of {config.count:,} distinct, solvable programs "
                "were found; lower its count, or allow more kinds of program"
            )
    return programs
