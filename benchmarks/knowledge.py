"""Whether affordances and memory help the learned chooser, when the declared effects are hidden.

python -m benchmarks.knowledge [--split valid]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise, product
from statistics import fmean

from tabulate import tabulate

from pga.agent.planner_weights import PRACTICE_PATIENCE, PlannerWeights, create_practice_episodes
from pga.evaluation.repairable import create_reference_planning
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import load_split_suites
from pga.execution.references import Expert, Oracle
from pga.repair.choosers import Chooser, RandomChooser
from pga.repair.practice import train_scorer
from pga.worlds import load_environment

SEEDS, UPDATES = range(3), (3, 10, 40)
Scores = dict[tuple[str, int], list[tuple[float, float]]]  # completion and extra ratio, by seed


def ablate(
    split: str, seeds: range = SEEDS, updates: Sequence[int] = UPDATES, count: int | None = None
) -> Scores:
    """The expert acts on true answers, so the chooser alone makes the difference."""
    environment, scores = load_environment("standard"), Scores()
    planning = replace(
        create_reference_planning(environment), hide_effects=True, patience=PRACTICE_PATIENCE
    )
    (suite,), practice = (
        load_split_suites(environment, f"{split}-repair").values(),
        create_practice_episodes(environment),
    )

    def score(name: str, done: int, chooser: Chooser, seed: int) -> None:
        planner = replace(planning, chooser=chooser)
        summary = run_suite(
            environment, suite[:count], Expert(), Oracle(), seed, planner=planner
        ).summary
        pair = summary["completion_rate"], summary["repairs"]["extra_ratio"] or 0
        scores.setdefault((name, done), []).append(pair)

    kinds = {"neither": (0, 0), "affordances": (1, 0), "memory": (0, 1), "both": (1, 1)}
    for (name, (affordances, memory)), seed in product(kinds.items(), seeds):
        scorer = PlannerWeights.untrained(environment, seed).scorer
        scorer.affordances, scorer.memory = (
            scorer.affordances if affordances else None,
            bool(memory),
        )
        training = train_scorer(scorer, planning, environment, practice, seed)
        for before, done in pairwise([0, *updates]):
            list(islice(training, done - before))
            score(name, done, scorer, seed)
    for seed in seeds:
        score("random", 0, RandomChooser(), seed)
    return scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    rows = [
        {
            "inputs": name,
            "updates": done,
            "completion, %": f"{100 * fmean(rate for rate, _ in pairs):.1f}",
            "by seed": ", ".join(f"{100 * rate:.1f}" for rate, _ in pairs),
            "extra over fewest": f"{fmean(ratio for _, ratio in pairs):.2f}",
        }
        for (name, done), pairs in ablate(parser.parse_args().split).items()
    ]
    print(tabulate(rows, "keys", "github", disable_numparse=True))
