"""Runs an agent on a suite and sums up how it did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pga.core.outcomes import Outcome
from pga.core.protocols import Controller, Perceiver
from pga.core.world import Environment
from pga.evaluation.intervals import compute_interval, count_by_unit
from pga.execution.episodes import Episode, Result
from pga.execution.references import Oracle
from pga.execution.runner import ControllerFactory, PlannerFactory, RandomDisturber, Runner
from pga.lang.program import Program

BATCH_SIZE = 8_192
Summary = dict[str, Any]


@dataclass(frozen=True)
class Evaluation:
    results: list[Result]  # in the order of the episodes
    summary: Summary


def run_suite(
    environment: Environment,
    episodes: Sequence[Episode],
    controller: Controller | ControllerFactory,
    perceiver: Perceiver | None,
    seed: int = 0,
    batch_size: int = BATCH_SIZE,
    perception_noise: float = 0,
    planner: PlannerFactory | None = None,
    disturbances: float = 0,
    on_batch: Callable[[list[Result]], object] = lambda _: None,
) -> Evaluation:
    """An agent without a `perceiver` asks and issues nothing, so its results list the judge's
    subtasks as `issued`."""
    finished: dict[int, Result] = {}
    answers: Counter[tuple[str, bool]] = Counter()
    disturber = RandomDisturber(disturbances) if disturbances else None
    for numbers in _batches(environment, episodes, batch_size):
        batch = [episodes[number] for number in numbers]
        runner = Runner(
            environment,
            batch,
            controller,
            perceiver or Oracle(),
            seed,
            perception_noise,
            planner,
            disturber,
        )
        finished.update(zip(numbers, batch_results := runner.run(), strict=True))
        on_batch(batch_results)
        if perceiver:
            answers += runner.answers()

    results = [finished[number] for number in range(len(episodes))]
    completed = [result for result in results if result.completed]
    plain = [result for result in completed if result.shortest is not None]
    shortest = sum(result.shortest or 0 for result in plain)
    outcomes = Counter(result.outcome for result in results)
    unit, counts = count_by_unit(results)
    summary = {
        "episodes": len(results),
        "programs": len({episode.program.canonical for episode in episodes}),
        "completion_rate": len(completed) / len(results),
        "completion_interval": compute_interval(counts),
        "interval_over": unit,
        "path_ratio": sum(len(result.actions) for result in plain) / shortest if shortest else None,
        "outcomes": {outcome.label: outcomes[outcome.label] for outcome in Outcome if outcome},
        "subtasks": _rates(_attempts(results)),
        "queries": _rates(answers),
    }
    return Evaluation(results, summary | ({"repairs": _repairs(results)} if planner else {}))


def _repairs(results: Sequence[Result]) -> dict[str, Any]:
    """`extra_ratio` is over the completed episodes whose fewest extra subtasks are known."""
    decisions = [each for result in results for each in result.repairs or () if each.chosen]
    known = [result for result in results if result.completed and result.episode.fewest]
    fewest = sum(result.episode.fewest or 0 for result in known)
    return {
        "episodes": sum(bool(result.repairs) for result in results),
        "decisions": len(decisions),
        "weighed": fmean(each.weighed for each in decisions) if decisions else None,
        "unanswered": sum(bool(each.note) for each in decisions),
        "extra_subtasks": sum(result.extra for result in results),
        "extra_ratio": sum(result.extra for result in known) / fewest if fewest else None,
    }


def _batches(
    environment: Environment, episodes: Sequence[Episode], size: int
) -> Iterator[list[int]]:
    """Worlds of a like size go together, since each costs as much as the largest in its batch."""
    alike = defaultdict(list)
    for number, episode in enumerate(episodes):
        extent = max(environment.extent, environment.extent_of(episode.world))
        alike[(extent - 1).bit_length()].append(number)
    for numbers in alike.values():
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))


def select_rollouts(results: Sequence[Result], count: int) -> list[Result]:
    """What to animate: failures first, at least one success, and distinct programs if possible."""
    occurrences: Counter[tuple[Program, bool]] = Counter()
    ranked: dict[bool, list[tuple[int, Result]]] = {False: [], True: []}
    for result in sorted(results, key=lambda each: not (each.completed and each.repairs)):
        occurrences[key := (result.episode.program, result.completed)] += 1
        ranked[result.completed].append((occurrences[key], result))
    failed, passed = (
        [result for _, result in sorted(group, key=lambda pair: pair[0])]
        for group in ranked.values()
    )
    return [*failed[: max(1, count - bool(passed))], *passed][:count]


def _attempts(results: Sequence[Result]) -> Counter[tuple[str, bool]]:
    """Subtasks by kind and success. One that was blocked or misperceived was never attempted."""
    done = Counter(text for result in results for text in result.issued[: result.subtasks])
    failed = Counter(
        result.issued[-1]
        for result in results
        if result.outcome in ("timeout", "wrong_action") and len(result.issued) > result.subtasks
    )
    attempts: Counter[tuple[str, bool]] = Counter()
    for success, texts in ((True, done), (False, failed)):
        for text, count in texts.items():
            attempts[text.partition("(")[0], success] += count
    return attempts


def _rates(counts: Counter[tuple[str, bool]]) -> dict[str, dict[str, float]]:
    totals = {kind: counts[kind, True] + counts[kind, False] for kind, _ in sorted(counts)}
    return {
        kind: {"count": total, "rate": counts[kind, True] / total} for kind, total in totals.items()
    }
