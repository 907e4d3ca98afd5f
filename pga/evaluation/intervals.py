"""The confidence interval of a completion rate, when episodes share their programs."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from pga.execution.episodes import Result

Z = NormalDist().inv_cdf(0.975)


def count_by_unit(results: Sequence[Result]) -> tuple[str, list[tuple[int, int]]]:
    """Return the kind of the independent units, and each unit's completed and total episodes.

    The unit is the program. With one program, or with programs that were each drawn together with
    their world, it is the episode.
    """
    counts: dict[str, tuple[int, int]] = {}
    for result in results:
        completed, total = counts.get(key := result.episode.program.canonical, (0, 0))
        counts[key] = completed + result.completed, total + 1
    if len(counts) == 1 or all(result.episode.is_mission for result in results):
        return "episodes", [(int(result.completed), 1) for result in results]
    return "programs", list(counts.values())


def compute_interval(counts: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """Return the 95% interval of the pooled rate of independent `(successes, trials)` clusters.

    This is Wilson's interval for the number of trials divided by the design effect (Kish, 1965).
    """
    successes, trials = np.array(counts, float).T
    total, size = trials.sum(), (trials**2).sum() / trials.sum()
    rate = successes.sum() / total
    # A few failures say little about how failures cluster, and none say nothing. So both variances
    # include one imaginary cluster that fails as a whole, which is the worst case.
    clustered = ((successes - rate * trials) ** 2).sum() + size**2
    independent = total * rate * (1 - rate) + size
    count = total / np.clip(clustered / independent, 1, size)
    centre = (rate * count + Z * Z / 2) / (count + Z * Z)
    radius = Z * math.sqrt(count * rate * (1 - rate) + Z * Z / 4) / (count + Z * Z)
    return max(0.0, float(centre - radius)), min(1.0, float(centre + radius))
