"""What an end-to-end agent trains on: short sampled programs first, then the training programs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Ints
from pga.core.streams import derive_stream, draw_keys, draw_uniform
from pga.core.world import Environment
from pga.evaluation.splits import make_sampler
from pga.evaluation.suites import load_programs, read_held_out_sources
from pga.execution.solvable import BATCH, WorldFinder
from pga.lang.features import list_features
from pga.lang.program import Program, build_program
from pga.lang.sampler import SHORT, Size
from pga.runs.config import TrainConfig


class CurriculumStage(NamedTuple):
    size: Size | None  # None for the training programs
    supply: float  # its share of the sampled programs
    weights: tuple[float, ...]  # in the draw, at each of `POINTS`


POINTS = (0, 0.1, 0.2, 0.5, 0.75, 1)  # shares of the curriculum's length
STAGES = (
    CurriculumStage(Size(flows=(0, 0), plain=(1, 2)), 0.05, (1, 1, 0, 0, 0, 0)),
    CurriculumStage(SHORT, 0.75, (0.2, 0.2, 1, 1, 1, 1)),
    CurriculumStage(Size(flows=(1, 2), plain=(0, 2)), 0.2, (0, 0, 0, 0, 0.3, 0.3)),
    CurriculumStage(None, 0, (0, 0, 0, 0, 0, 0.4)),
)
STEPS_PER_PROGRAM = 150  # with fewer programs, agents learn them by heart
SAMPLED = 500, 400_000  # the fewest and the most
WORDINGS = 4  # of each training program, in English
TRIALS = 4  # worlds, one of which must suit a sampled program
MAX_ATTEMPTS = 20  # sampled programs for each that is asked for
MAX_SUBTASKS = 50  # that it may issue there


class Curriculum:
    def __init__(
        self, environment: Environment, programs: Sequence[Program], config: TrainConfig
    ) -> None:
        self.length = config.instruction.curriculum
        sampled = np.clip(config.total_steps // STEPS_PER_PROGRAM, *SAMPLED)
        own = [*programs] * (WORDINGS if config.instruction.language == "english" else 1)
        self.stages = STAGES if self.length else STAGES[-1:]
        is_allowed = _create_filter(environment, programs, config.valid)
        groups = [
            (size and _sample(environment, size, int(supply * sampled), config.seed, is_allowed))
            or own
            for size, supply, _ in self.stages
        ]
        self.programs = [program for group in groups for program in group]
        self.ends = np.cumsum([0, *map(len, groups)])

    def offer(self, progress: float, count: int, *names: object) -> Ints:
        """Draws programs for the point at which this share of the run has passed."""
        point = progress / self.length if self.length else 1
        weights = np.cumsum(
            [0, *(np.interp(point, POINTS, stage.weights) for stage in self.stages)]
        )
        draws = draw_uniform(derive_stream("curriculum", *names), np.arange(count))
        return np.interp(draws * weights[-1], weights, self.ends).astype(np.int64)


def _create_filter(
    environment: Environment, programs: Sequence[Program], valid: str
) -> Callable[[Program], bool]:
    """Return a test for programs that are not held out, and have nothing that `programs` lack."""
    held_out = read_held_out_sources(environment)
    held_out |= {program.canonical for program in load_programs(environment, valid)}
    features = set().union(*map(list_features, programs))
    max_line_count = max(program.canonical.count("\n") for program in programs)
    return lambda program: (
        program.source not in held_out
        and program.source.count("\n") <= max_line_count + 1  # for its `def run():`
        and list_features(program) <= features
    )


def _sample(
    environment: Environment,
    size: Size,
    count: int,
    seed: int,
    is_allowed: Callable[[Program], bool],
) -> list[Program]:
    """Return about `count` allowed programs that a world can solve; fewer if those are rare."""
    sampler = make_sampler(environment, seed, f"curriculum {size}")
    kept, batch_size = list[Program](), min(count, BATCH // TRIALS)
    for attempt_count in range(0, MAX_ATTEMPTS * count, batch_size):
        # The first batches show whether enough are allowed for more to be worth sampling.
        if len(kept) >= count or attempt_count > MAX_ATTEMPTS * len(kept) + 2 * batch_size:
            break
        trees = (sampler.module(size) for _ in range(batch_size))
        programs = [
            *filter(is_allowed, (build_program(tree, environment.vocabulary) for tree in trees))
        ]
        if not programs:
            continue
        trials = np.arange(len(programs) * TRIALS)
        keys = draw_keys(np.array([sampler.random.getrandbits(64)], np.uint64), trials)
        fair = WorldFinder(environment, programs).try_worlds(trials // TRIALS, keys, MAX_SUBTASKS)
        kept += (programs[index] for index in np.unique(trials[fair] // TRIALS))
    return kept
