"""A planner's networks, which serve any agent of their world: for facts, and for choosing."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from pga.core.streams import derive_key
from pga.core.world import Environment
from pga.evaluation.repairable import (
    create_reference_planning,
    create_reference_runner,
    draw_episodes,
    filter_blocked_episodes,
)
from pga.evaluation.suites import load_split
from pga.execution.episodes import Episode
from pga.perception.facts import train_facts
from pga.repair.affordances import Affordances
from pga.repair.practice import train_scorer
from pga.repair.scorer import Scorer
from pga.runs.checkpoints import PLANNER, read_tensors, write_tensors
from pga.runs.presets import get_default_practice
from pga.utils.errors import PgaError

UPDATES = 100
PRACTICE_PATIENCE = 12  # repairs within a subtask, after which a chooser that explores gives up


@dataclass
class PlannerWeights:
    facts: Any  # a network, or None in a world that has no facts or no way to see them
    scorer: Scorer

    @staticmethod
    def untrained(
        environment: Environment, seed: int = 0, affordances: Sequence[Path] = ()
    ) -> PlannerWeights:
        """`affordances` are files of triples, which add to the world's own."""
        vocabulary, kind = environment.vocabulary, environment.fact_perception
        knowledge = Affordances([*vocabulary.directory.glob("affordances.yaml"), *affordances])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_key("planner", seed))
            facts = pkgutil.resolve_name(kind)(environment.spaces, vocabulary) if kind else None
            return PlannerWeights(facts, Scorer(vocabulary, knowledge, memory=True))

    @staticmethod
    def load(path: Path, environment: Environment, affordances: Sequence[Path]) -> PlannerWeights:
        weights, content = (
            PlannerWeights.untrained(environment, 0, affordances),
            read_tensors(path, PLANNER),
        )
        try:
            for name, module in vars(weights).items():
                if module:
                    module.load_state_dict(content[name])
        except KeyError, RuntimeError:
            raise PgaError(f"{path}: this planner was trained for another world") from None
        return weights

    def save(self, path: Path) -> None:
        modules = {name: module.state_dict() for name, module in vars(self).items() if module}
        write_tensors(path, PLANNER, modules)


def create_practice_episodes(environment: Environment) -> list[Episode]:
    """Training programs on worlds where they are blocked, and where repairs can finish them."""
    drawn = draw_episodes(environment, load_split(environment, "train"), range(2))
    episodes = filter_blocked_episodes(environment, drawn)
    results = create_reference_runner(environment, episodes).run() if episodes else []
    if not (solved := [each.episode for each in results if each.completed]):
        raise PgaError(f"no training program of '{environment.name}' gave a block to practise on")
    return solved


def train_planner(
    environment: Environment, seed: int, affordances: Sequence[Path], say: Callable[[str], object]
) -> PlannerWeights:
    planning = replace(create_reference_planning(environment), patience=PRACTICE_PATIENCE)
    if not environment.has_expert:
        raise PgaError(
            f"a planner trains with the world's expert, and '{environment.name}' has none"
        )
    weights = PlannerWeights.untrained(environment, seed, affordances)
    if weights.facts:
        practice = get_default_practice(environment.name, environment.get_options())
        accuracy = train_facts(weights.facts, environment.replace_options(practice), seed)
        say(f"Facts:    {accuracy:.2%} right in the last batch")
    updates = train_scorer(
        weights.scorer, planning, environment, create_practice_episodes(environment), seed
    )
    *_, completion = islice(updates, UPDATES)
    say(f"Chooser:  {completion:.2%} of episodes completed in the last batch")
    return weights
