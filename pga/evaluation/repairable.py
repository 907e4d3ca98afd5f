"""Generated episodes that repairs can solve: for users' programs, and for the frozen suites."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from pga.core.streams import derive_stream, draw_keys
from pga.core.world import Environment
from pga.evaluation.suites import WORLDS_PER_PROGRAM, load_split
from pga.execution.episodes import Episode
from pga.execution.references import Expert, Oracle
from pga.execution.repairing import RepairingJudge
from pga.execution.runner import Runner
from pga.execution.solvable import format_common_causes
from pga.lang.program import Program
from pga.repair.choosers import CheapestChooser
from pga.repair.domain import Domain
from pga.repair.planner import Planning
from pga.repair.search import Search
from pga.utils.errors import PgaError
from pga.utils.files import write_text

ROUNDS = range(32), range(32, 256), range(256, 2_048)  # of worlds tried for a user's program
MAX_WORK = 500_000  # actions in a round
SUITES = "valid", "test"
TRIED, KEPT = 24, 4  # worlds for each program of a frozen suite


def create_reference_planning(environment: Environment) -> Planning:
    """Cheapest first, on true answers."""
    return Planning(Domain(environment.vocabulary), CheapestChooser(), Oracle(), Oracle())


def create_reference_runner(environment: Environment, episodes: Sequence[Episode]) -> Runner:
    """That planner with the expert, which a world needs only once the runner steps."""
    planning = create_reference_planning(environment)
    return Runner(environment, episodes, Expert(), Oracle(), planner=planning)


def draw_episodes(
    environment: Environment, programs: Sequence[Program], numbers: range
) -> list[Episode]:
    """These worlds of each program's stream, solvable or not."""
    streams = (derive_stream("repair", environment.name, each.canonical) for each in programs)
    keys = np.concatenate([draw_keys(stream, np.array(numbers)) for stream in streams])
    worlds, rows = environment.worlds(len(keys)), np.arange(len(keys))
    worlds.generate(rows, keys)
    pairs = ((program, number) for program in programs for number in numbers)
    return [
        Episode(f"{program.name}/{number}", program, layout, f"env={environment.name}")
        for (program, number), layout in zip(pairs, worlds.layouts(rows), strict=True)
    ]


def find_repairable_episodes(
    environment: Environment, program: Program, count: int = WORLDS_PER_PROGRAM
) -> list[Episode]:
    """On at most `count` worlds: the first where the expert and the planner complete it."""
    if not environment.has_expert:
        return _startable_episodes(environment, program)[:count]
    found: list[Episode] = []
    for numbers in ROUNDS:
        episodes = draw_episodes(environment, [program], numbers)
        runner = create_reference_runner(environment, episodes)
        runner.start()
        while len(runner.running) and len(runner.actions) * len(episodes) < MAX_WORK:
            runner.step()
        results = runner.results()
        found += [each.episode for each in results if each.completed and each.actions]
        if len(found) >= count or len(runner.running):
            break
    if not found:
        causes = Counter(
            each.reason or ("it needs no action" if each.completed else "it goes on and on")
            for each in results
        )
        raise PgaError(
            f"{program.name}: even with repairs, none of {numbers.stop:,} generated "
            f"'{environment.name}' worlds can solve this program. "
            f"The commonest causes:{format_common_causes(causes)}"
        )
    return found[:count]


def _startable_episodes(environment: Environment, program: Program) -> list[Episode]:
    """With no expert to tell, the worlds where it starts unblocked go first."""
    episodes = draw_episodes(environment, [program], ROUNDS[1])
    runner = create_reference_runner(environment, episodes)
    runner.start()
    assert isinstance(runner.judge, RepairingJudge)
    order = np.lexsort([runner.judge.was_blocked, runner.judge.scores.outcome != 0])
    return [episodes[row] for row in order]


def filter_blocked_episodes(environment: Environment, episodes: Sequence[Episode]) -> list[Episode]:
    """Those that end `blocked` without repair, however well they are played."""
    results = Runner(environment, episodes, Expert(), Oracle()).run()
    return [each.episode for each in results if each.outcome == "blocked"]


def filter_solvable_by_search(
    environment: Environment, episodes: Sequence[Episode]
) -> Iterator[Episode]:
    """Those that search can solve with lean repairs, each with the fewest that any search found."""
    runner = create_reference_runner(environment, episodes)
    runner.start()
    search = Search(environment, runner.judge)
    for row, episode in enumerate(episodes):
        if lean := search.run(row).plan:
            yield replace(episode, fewest=len(search.run(row, lean=False).plan or lean))


def build_repair_suite(environment: Environment, programs: Sequence[Program]) -> Iterator[Episode]:
    for program in programs:
        drawn = draw_episodes(environment, [program], range(TRIED))
        if blocked := filter_blocked_episodes(environment, drawn):
            yield from islice(filter_solvable_by_search(environment, blocked), KEPT)


def write_repair_suites(environment: Environment, directory: Path) -> None:
    for split in SUITES:
        records = (
            {
                "id": f"repair-{each.id}",
                "program": each.program.source,
                "world": each.world,
                "fewest": each.fewest,
            }
            for each in build_repair_suite(environment, load_split(environment, split))
        )
        write_text(
            directory / f"{split}-repair.jsonl", "".join(json.dumps(r) + "\n" for r in records)
        )
