"""The suites of episodes that an evaluation's settings select."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from pga.core.world import Environment
from pga.english.library import read_linked
from pga.evaluation.episode_files import read_episodes, read_world
from pga.evaluation.levels import create_level_episodes
from pga.evaluation.repairable import find_repairable_episodes
from pga.evaluation.suites import generate_episodes, list_split_files, load_split_suites
from pga.execution.episodes import Episode
from pga.runs.config import EvalConfig

type Suites = dict[str, list[Episode]]


def load_suites(config: EvalConfig, environment: Environment) -> Suites:
    """Return each suite under its name. Names and episode ids are unique across all of them."""
    seeds, splits = range(config.first_seed, config.first_seed + config.count), config.split or []
    if config.level and not config.program:
        return {config.level: create_level_episodes(environment, config.level, seeds)}
    if not (splits or config.episodes or config.program):
        splits = ["test", *({"test-complex"} & list_split_files(environment).keys())]
    suites: Suites = {}
    for split in splits:
        suites |= load_split_suites(environment, split, config.worlds_per_program)

    by_path = {path: read_episodes(environment, path) for path in config.episodes or ()}
    for path in config.program or ():
        episodes = _create_episodes(config, environment, Path(path), seeds)
        by_path[f"{path} (programs)" if path in by_path else path] = episodes
    name_counts = Counter([*suites, *(Path(path).resolve().name for path in by_path)])
    for path, episodes in by_path.items():
        name = Path(path).resolve().name
        suites[name if name_counts[name] == 1 else path if "/" in path else f"./{path}"] = episodes

    id_counts = Counter(episode.id for episodes in suites.values() for episode in episodes)
    return {
        name: [
            replace(each, id=f"{name}/{each.id}") if id_counts[each.id] > 1 else each
            for each in episodes
        ]
        for name, episodes in suites.items()
    }


def _create_episodes(
    config: EvalConfig, environment: Environment, path: Path, seeds: range
) -> list[Episode]:
    library = Path(config.library) if config.library else None
    programs = read_linked(path, environment.vocabulary, library)
    if config.level:
        return create_level_episodes(environment, config.level, seeds, programs)
    if config.world:
        world = read_world(environment, config.world)
        return [Episode(program.name, program, world, config.world) for program in programs]
    if config.repair:
        found = (
            find_repairable_episodes(environment, each, config.worlds_per_program)
            for each in programs
        )
        return [episode for episodes in found for episode in episodes]
    return generate_episodes(environment, programs, config.worlds_per_program)
