"""Episodes of an environment with levels, which are named by a level and a seed."""

from collections.abc import Sequence
from functools import cache, partial

from pga.core.world import FIRST_TRAINING_SEED, Environment, Levels
from pga.execution.episodes import Episode
from pga.lang.program import Program, parse
from pga.utils.errors import PgaError, format_unknown_name

SPLITS = {"valid": range(10**12, 10**12 + 200), "test": range(1_000)}  # seeds, for each level


def create_level_episodes(
    environment: Environment, level: str, seeds: range, programs: Sequence[Program] = ()
) -> list[Episode]:
    """Each of `programs` on each seed's world, or without any, that world's own mission."""
    if not isinstance(environment, Levels):
        raise PgaError(
            f"'{environment.name}' has no levels; name a checkpoint= or an env= that has them"
        )
    if seeds.stop > FIRST_TRAINING_SEED:
        raise PgaError(f"the seeds from {FIRST_TRAINING_SEED:,} on are those of training")
    if programs:
        worlds = [environment.read_layout({"level": level, "seed": seed}) for seed in seeds]
        return [
            Episode(f"{program.name}/{world['seed']}", program, world, level)
            for program in programs
            for world in worlds
        ]
    parsed = cache(partial(parse, name=level, vocabulary=environment.vocabulary))
    missions = (environment.mission(level, seed) for seed in seeds)
    return [
        Episode(f"{level}/{world['seed']}", parsed(source), world, level, is_mission=True)
        for world, source in missions
    ]


def create_level_suites(environment: Levels, split: str) -> dict[str, list[Episode]]:
    if split not in SPLITS:
        raise PgaError(format_unknown_name("split", split, SPLITS))
    return {
        f"{split}/{level}": create_level_episodes(environment, level, SPLITS[split])
        for level in environment.levels
    }
