"""The inputs of a run beside its settings, and their digests."""

from collections.abc import Sequence
from typing import Any

from pga.agent.agent import Agent
from pga.core.world import Environment
from pga.evaluation.sampling import HELD_OUT_COUNT, sample_program_sets
from pga.evaluation.suites import (
    generate_episodes,
    load_training_programs,
    load_validation_episodes,
)
from pga.execution.episodes import Episode
from pga.lang.program import Program, digest_programs
from pga.lang.sampler import SamplerConfig
from pga.runs.config import TrainConfig
from pga.runs.identity import NAMED_INPUTS, compute_digest
from pga.utils.sources import compute_module_digests

VOCABULARY_KEYS = "symbols", "subtasks", "counts", "actions", "predicates"


def load_training_data(
    environment: Environment, config: TrainConfig
) -> tuple[list[Program], list[Episode]]:
    """Return the training programs and the validation episodes."""
    if not config.sampler:
        programs = load_training_programs(environment, config.programs)
        return programs, load_validation_episodes(environment, config.valid)
    sampler = SamplerConfig.from_dict(config.sampler)
    valid_config = sampler.model_copy(update={"count": min(sampler.count, HELD_OUT_COUNT)})
    if config.valid in ("valid", "split:valid"):
        sets = sample_program_sets(environment, {"valid": valid_config, "train": sampler})
        return sets["train"], generate_episodes(environment, sets["valid"])
    valid = load_validation_episodes(environment, config.valid)
    excluded = {episode.program.canonical for episode in valid}
    return sample_program_sets(environment, {"train": sampler}, excluded)["train"], valid


def collect_inputs(
    agent: Agent,
    programs: Sequence[Program],
    valid: Sequence[Episode],
    rank_count: int,
    algorithm_class: type,
) -> dict[str, Any]:
    """Return the digest or the value of each input, under the name that messages use."""
    environment = agent.environment
    classes = (
        type(environment),
        algorithm_class,
        *(type(module) for module in agent.modules.values()),
    )
    modules = {
        name: digest for cls in classes for name, digest in compute_module_digests(cls).items()
    }
    vocabulary = [getattr(environment.vocabulary, key) for key in VOCABULARY_KEYS]
    return {
        NAMED_INPUTS["programs"]: digest_programs(programs),
        NAMED_INPUTS["valid"]: compute_digest(
            [(each.program.canonical, each.world) for each in valid]
        ),
        "the number of ranks": rank_count,
        "the vocabulary": compute_digest(vocabulary),
        **{f"the preset's {key}": value for key, value in environment.get_options().items()},
        **{f"the module {name}": digest for name, digest in sorted(modules.items())},
    }
