"""Puts together the planner that an evaluation asks for."""

from functools import cache
from pathlib import Path
from typing import Any

from pga.core.protocols import FactPerceiver
from pga.core.world import Environment
from pga.execution.references import Oracle
from pga.repair.choosers import CheapestChooser, Chooser, RandomChooser
from pga.repair.domain import Domain
from pga.repair.model_chooser import ModelChooser
from pga.repair.planner import Planning
from pga.repair.reply_log import ReplyLog
from pga.runs.config import RepairConfig
from pga.utils.endpoint import Endpoint
from pga.utils.errors import PgaError
lazy from pga.agent.planner_weights import PlannerWeights
lazy from pga.perception.facts import LearnedFactPerceiver


def make_planning(
    config: RepairConfig,
    environment: Environment,
    perceiver: Any,
    reply_log: ReplyLog | None = None,
) -> Planning | None:
    """The planner sees as `perceiver` does: through networks, or the true state."""
    if not config.repair:
        return None
    domain = Domain(environment.vocabulary)
    if not environment.vocabulary.needs:
        raise PgaError("repair=true needs a world whose vocabulary declares `needs`")
    if perceiver is None:
        raise PgaError("repair=true needs a modular agent; an end-to-end one takes no subtasks")

    @cache
    def weights() -> PlannerWeights:
        if not (path := config.planner or environment.planner):
            raise PgaError(
                f"'{environment.name}' comes with no trained planner; "
                "for a world with an expert, `pga train-planner` makes one"
            )
        added = [Path(config.affordances)] if config.affordances else []
        return PlannerWeights.load(Path(path), environment, added)

    if config.planner:
        weights()  # a file that is named is checked, even where nothing needs it
    fact_perceiver: FactPerceiver | None = perceiver if isinstance(perceiver, Oracle) else None
    if environment.vocabulary.facts and not fact_perceiver:
        if not environment.fact_perception:
            raise PgaError(
                "no network perceives this world's facts from this agent's observation; "
                "perception=oracle gives it the true answers"
            )
        fact_perceiver = LearnedFactPerceiver(weights().facts)
    return Planning(domain, _chooser(config, weights, reply_log), perceiver, fact_perceiver)


def _chooser(config: RepairConfig, weights: Any, reply_log: ReplyLog | None) -> Chooser:
    if config.chooser == "llm":
        return ModelChooser(
            Endpoint(config.endpoint or "", config.model or "", config.endpoint_timeout), reply_log
        )
    if config.chooser == "learned":
        return weights().scorer
    return RandomChooser() if config.chooser == "random" else CheapestChooser()
