import numpy as np
import pytest
from support import EXAMPLES

import pga
from pga.evaluation.intervals import compute_interval
from pga.evaluation.scoring import select_rollouts
from pga.evaluation.suites import generate_episodes


@pytest.mark.parametrize("program_count", [20, 500])
@pytest.mark.parametrize("rate", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("correlation", [0.01, 0.4, 0.95])
def test_the_interval_covers_the_true_rate(program_count, rate, correlation):
    generator, scale = np.random.default_rng(0), 1 / correlation - 1
    rates = generator.beta(rate * scale, (1 - rate) * scale, (400, program_count))
    intervals = np.array(
        [compute_interval([(count, 10) for count in row]) for row in generator.binomial(10, rates)]
    )
    coverage = np.mean((intervals[:, 0] <= rate) & (rate <= intervals[:, 1]))
    assert coverage > 0.92
    if program_count == 500 and rate == 0.5:
        assert coverage < 0.985


def test_the_units_are_programs_unless_there_is_only_one(bundled, episodes, standard):
    many = bundled.evaluate(episodes[:40]).summary
    assert (many["interval_over"], many["programs"]) == ("programs", 20)
    assert many["completion_interval"] == pytest.approx(compute_interval([(1, 1)] * 20))

    one = bundled.evaluate(generate_episodes(standard, [pga.read_program(EXAMPLES / "patrol.pga")]))
    assert one.summary["interval_over"] == "episodes"
    assert len({result.episode.id for result in select_rollouts(one.results, 4)}) == 4
