"""Plots of completion against the size of a program, and against perception noise."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pga.agent.comparison import NOISE, PERCEIVING
from pga.core.arrays import Array
from pga.evaluation.splits import list_control_flows
from pga.lang.lines import count_tokens
from pga.lang.program import parse
from pga.reports.curves import get_line_style, make_panels, save_figure
from pga.reports.groups import Group
from pga.utils.records import read_records
from pga.worlds import load_stored_environment

SPLITS = ("test-short", "test", "test-complex")
TOKENS_IN_A_BIN = 20
MIN_PROGRAMS = 10  # behind a point


def plot_lengths(groups: Sequence[Group], path: Path) -> None:
    """Pools the episodes of every seed and of the three test splits."""
    figure, panels = make_panels(groups, "completion", 2)
    for index, group in enumerate(groups):
        # A set, because test and test-complex share a file.
        files = {run.results[name] for run in group.runs for name in SPLITS if name in run.results}
        if not files:
            continue
        tokens, flows, program, completed = np.concatenate([_episodes(file) for file in files]).T
        middles = (tokens // TOKENS_IN_A_BIN + 0.5) * TOKENS_IN_A_BIN
        for axes, sizes in zip(panels, (middles, flows), strict=True):
            points = [
                (size, completed[sizes == size].mean())
                for size in np.unique(sizes)
                if len(np.unique(program[sizes == size])) >= MIN_PROGRAMS
            ]
            axes.plot(*zip(*points, strict=True), label=group.label, **get_line_style(index))
    panels[0].set(xlabel="tokens in the program")
    panels[1].set(xlabel="if, while and repeat statements")
    panels[1].xaxis.set_major_locator(MaxNLocator(integer=True))
    save_figure(figure, path)


def plot_noise(groups: Sequence[Group], path: Path) -> None:
    """An end-to-end agent has no answers to flip, so it is a level line to measure against."""
    figure, (axes,) = make_panels(groups, "test completion", 1)
    for index, group in enumerate(groups):
        suites = {0: "test"} | {noise: f"test (perception_noise={noise})" for noise in NOISE}
        scores = {noise: group.scores(f"{suite} completion") for noise, suite in suites.items()}
        points = {noise: fmean(seeds.values()) for noise, seeds in scores.items() if seeds}
        if group.label in PERCEIVING:
            axes.plot(
                list(points), list(points.values()), label=group.label, **get_line_style(index)
            )
        elif 0 in points:
            label, color = f"{group.label} (no perception)", get_line_style(index)["color"]
            axes.axhline(points[0], label=label, color=color, linestyle="--", linewidth=1)
    axes.set(xlabel="answers flipped", ylim=(0, 1.03), xticks=[0, *NOISE])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    save_figure(figure, path)


def _episodes(file: Path) -> Array:
    """`[episodes, 4]`: the three of `_measure`, and whether the episode was completed."""
    return np.array(
        [
            (*_measure(record["env"], record["program"]), record["outcome"] == "completed")
            for _, record in read_records(file)
        ]
    )


@cache
def _measure(env: str, source: str) -> tuple[int, int, int]:
    """Tokens, control flows, and a number that tells the program from the others."""
    program = parse(
        source, vocabulary=load_stored_environment({"env": env}, "episodes.jsonl").vocabulary
    )
    return count_tokens(source), len(list_control_flows(program)), hash(source)
