"""Completion against map size and wall density: `python -m benchmarks.limits`."""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from tabulate import tabulate

import pga
from pga.agent.agent import Agent
from pga.core.streams import derive_key, derive_stream, draw_keys
from pga.evaluation.splits import PLAIN
from pga.execution.episodes import Episode
from pga.execution.judge import Judge
from pga.execution.solvable import check_solvable
from pga.lang.interpreter import BytecodeTable
from pga.lang.program import build_program
from pga.lang.sampler import Sampler
from pga.utils.files import write_json
from pga.utils.memory import keep_freed_memory
from pga.worlds import load_environment
from pga.worlds.mining import Mining

SIDES = (8, 16, 24, 32, 48, 64)
WALLS = (0, 0.1, 0.2, 0.3, 0.4, 0.5)
Figures = dict[str, Any]


def sample_episodes(side: int, walls: float, count: int, split: str) -> list[Episode]:
    """Each world gets the first of a stream of programs, like those of `test`, that suits it."""
    name = f"{side} x {side} with {walls:.0%} walls"
    sizes = {"min_side": side, "max_side": side, "min_walls": walls, "max_walls": walls}
    environment = Mining(name, "symbols", **sizes, max_items=8, max_held=15)
    worlds, rows = environment.worlds(count), np.arange(count)
    worlds.generate(rows, draw_keys(derive_stream(split, name), rows))
    pending, episodes = worlds.layouts(rows), list[Episode]()
    sampler = Sampler(environment.vocabulary, worlds.counts.tolist(), side, derive_key(split, name))
    while pending:
        programs = [
            build_program(sampler.module(PLAIN.size), environment.vocabulary) for _ in pending
        ]
        judge, rows = (
            Judge(environment.load(pending), BytecodeTable.of(programs)),
            rows[: len(pending)],
        )
        judge.start(rows, rows)
        fair = check_solvable(judge, rows, PLAIN.most_subtasks)
        for row in rows[fair]:
            episodes.append(Episode(f"{name}/{len(episodes)}", programs[row], pending[row], name))
        pending = [pending[row] for row in rows[~fair]]
    return episodes


def winding(side: int) -> Episode:
    """The longest way that a map of this size can hold, nearly: one corridor, to and fro."""
    gaps = "#" * (side - 1) + ".", "." + "#" * (side - 1)
    rows = [gaps[y // 2 % 2] if y % 2 else "." * side for y in range(side)]
    world = load_environment("maze").read_layout({"map": ["A" + rows[0][1:], *rows[1:]]})
    return Episode(f"winding {side}", pga.parse(f"goto(1, {side - 1})"), world)


def measure(agent: Agent, episodes: list[Episode]) -> Figures:
    evaluation = agent.evaluate(episodes)
    maps = ("".join(episode.world["map"]) for episode in episodes)
    return {
        "completion": evaluation.summary["completion_rate"],
        "path_ratio": evaluation.summary["path_ratio"],
        "subtasks": fmean(result.subtasks for result in evaluation.results),
        "shortest_steps": fmean(result.shortest or 0 for result in evaluation.results),
        "actual_walls": fmean(cells.count("#") / len(cells) for cells in maps),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.limits", description=__doc__)
    parser.add_argument("--checkpoint", default="mining-general")
    parser.add_argument("--episodes", type=int, default=500, help="for each size and density")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--out", type=Path, help="a JSON file for the figures")
    options = parser.parse_args()
    keep_freed_memory()
    agent = pga.load_agent(options.checkpoint)
    grid = [
        {"side": side, "walls": walls}
        | measure(agent, sample_episodes(side, walls, options.episodes, options.split))
        for side in SIDES
        for walls in WALLS
    ]
    corridors = [{"side": side} | measure(agent, [winding(side)]) for side in SIDES]
    print(tabulate(grid, "keys"), tabulate(corridors, "keys"), sep="\n\nOne winding corridor\n")
    if options.out:
        write_json(options.out, {"generated": grid, "winding": corridors})


if __name__ == "__main__":
    try:
        main()
    except pga.PgaError as error:
        raise SystemExit(str(error)) from None
