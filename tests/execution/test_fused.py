"""The fused training step against the step that works for any world."""

import numpy as np
import pytest

import pga
from pga.core.streams import derive_stream, draw_keys
from pga.core.vector_env import StepBuffers
from pga.evaluation.suites import load_split
from pga.execution.fused import FusedSubtaskTasks, create_subtask_tasks
from pga.execution.tasks import SubtaskTasks
from pga.utils.devices import use_threads
from pga.worlds import load_environment
from pga.worlds.mining import Mining

# The splits have no program that is endless, or that often needs no action at all.
UNUSUAL_SOURCES = (
    "mine(Gold)\nwhile env[Iron] > 4: goto(1, 1)",
    "mine(Wood)\nwhile env[Iron] > 4:\n    if env[Gold] > 99: mine(Gold)",
    "if env[Gold] > 7: mine(Gold)",
)


@pytest.mark.parametrize(
    ("preset", "observation", "env_count", "thread_count"),
    [("standard", "symbols", 101, 3), ("maze", "symbols", 64, 1), ("standard", "pixels", 9, 2)],
)
def test_fused_step_matches_batched_step(preset, observation, env_count, thread_count):
    environment = load_environment(preset, observation)
    programs = [*load_split(environment, "valid")[:20], *map(pga.parse, UNUSUAL_SOURCES)]
    arguments = environment, programs, env_count, "practice", 2
    reference, fused = SubtaskTasks(*arguments), FusedSubtaskTasks(*arguments, thread_count)
    expected, actual = StepBuffers.allocate(reference), StepBuffers.allocate(fused)
    for tasks in reference, fused:
        tasks.reset(draw_keys(derive_stream("test"), tasks.rows))

    random, rewards, max_replayed = np.random.default_rng(0), set(), 0
    # Rows range from expert to random, so that there are successes, replays and timeouts.
    error_rates = np.linspace(0, 1, env_count)
    with use_threads(thread_count):
        for _ in range(400):
            errs = random.random(env_count) < error_rates
            actions = np.where(errs, random.integers(14, size=env_count), fused.expert_actions())
            reference.step(actions, expected)
            fused.step(actions, actual)
            np.testing.assert_equal(actual, expected)
            rewards |= set(actual.rewards.tolist())
            max_replayed = max(max_replayed, fused.replayed.max())

    np.testing.assert_equal(fused.arrays(), reference.arrays())
    np.testing.assert_equal(fused.subtask_counts.sum(0), reference.subtask_counts[0])
    assert sorted(rewards) == pytest.approx([-0.1, 0, 1])
    assert max_replayed == 2
    assert fused.subtask_counts.sum((0, 1)).all()


@pytest.mark.parametrize(("max_held", "expected_dtype"), [(247, "uint8"), (1000, "int16")])
def test_observations_are_bytes_only_if_every_count_fits(max_held, expected_dtype):
    environment = Mining(
        "own", min_side=5, max_side=8, max_walls=0.0, max_items=8, max_held=max_held
    )
    tasks = create_subtask_tasks(environment, [pga.parse("mine(Gold)")], 64, "evaluation", 0, 1)
    tasks.reset(draw_keys(derive_stream("test"), tasks.rows))
    tasks.step(tasks.expert_actions(), out := StepBuffers.allocate(tasks))
    assert out.observations.dtype == expected_dtype
    np.testing.assert_equal(out.observations, tasks.observe())


def test_fused_step_refuses_actions_of_another_type(standard):
    tasks = FusedSubtaskTasks(standard, [pga.parse("mine(Gold)")], 4)
    with pytest.raises(TypeError):
        tasks.step(np.zeros(4, np.int32), StepBuffers.allocate(tasks))
