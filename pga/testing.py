"""The contract that every world keeps, as tests that any package can run with pytest:

class TestLamps(WorldContract):
    env = "lamps:Lamps"
"""

import json
from collections.abc import Iterator

import numpy as np

from pga.core.arrays import Array, Ints, Rows
from pga.core.outcomes import Effect, Outcome
from pga.core.streams import derive_stream, draw_keys
from pga.core.vector_env import StepBuffers
from pga.core.vocabulary import NUMBER
from pga.core.world import Environment, Purpose, Solved, Worlds
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import load_training_programs, load_validation_episodes
from pga.execution.animation import render_gif
from pga.execution.references import Expert, Oracle, Random
from pga.execution.tasks import SubtaskTasks
from pga.execution.trace import Replay
from pga.lang.faults import MAX_NUMBER
from pga.utils.errors import DataError
from pga.worlds import load_environment

COUNT, STEPS = 12, 30
ROWS = np.arange(COUNT)
KEYS = draw_keys(derive_stream("contract"), ROWS)
PURPOSES: tuple[Purpose, ...] = "evaluation", "practice", "counting"


class WorldContract:
    env: str
    observation = "symbols"
    programs, valid = "split:train", "split:valid"  # as in training: a split, a file or a directory

    @property
    def environment(self) -> Environment:
        return load_environment(self.env, self.observation)

    def generated(self, purpose: Purpose = "evaluation") -> Worlds:
        worlds = self.environment.worlds(COUNT, purpose)
        worlds.generate(ROWS, KEYS.copy())
        return worlds

    def wander(self, worlds: Worlds, rows: Rows = ROWS) -> Iterator[tuple[Array, ...]]:
        """Takes the same random actions on every call, towards random goals that are not blocked.

        Gives the rows that moved, with their effects, observations and counts.
        """
        vocabulary, random = self.environment.vocabulary, np.random.default_rng(0)
        goals = np.zeros((COUNT, vocabulary.goal_width), np.int64)
        for _ in range(STEPS):
            goals[:] = [self._random_goal(random) for _ in ROWS]
            actions = random.integers(len(vocabulary.actions), size=COUNT)
            distances = worlds.distance(rows, goals)
            assert (~distances < len(vocabulary.blockers)).all(), "a blocker is not in the list"
            going = rows[distances > 0]
            effects = worlds.step(going, actions[going], goals, False)
            yield going, effects, worlds.observe(going, goals), worlds.counts[going]

    def _random_goal(self, random: np.random.Generator) -> list[int]:
        vocabulary = self.environment.vocabulary
        goal = [int(random.integers(len(vocabulary.subtasks)))]
        for kind in vocabulary.subtasks[vocabulary.subtask_names[goal[0]]]:
            if kind == NUMBER:
                goal.append(int(random.choice([*range(self.environment.extent + 2), MAX_NUMBER])))
            else:
                goal.append(vocabulary.symbol_names.index(random.choice(vocabulary.symbols[kind])))
        return goal + [0] * (vocabulary.goal_width - len(goal))

    def test_arrays_have_the_declared_shapes_and_ranges(self) -> None:
        environment = self.environment
        assert environment.spaces.actions == tuple(environment.vocabulary.actions)
        assert self.generated().spaces == self.generated("practice").spaces == environment.spaces
        for worlds in map(self.generated, PURPOSES):
            assert worlds.counts.shape == (COUNT, len(environment.vocabulary.quantities))
            assert worlds.patience.shape == (COUNT,)
            assert worlds.patience.min() > 0
            assert worlds.counts.dtype == worlds.patience.dtype == np.int64
            for rows, effects, seen, counts in self.wander(worlds):
                assert effects.shape == rows.shape
                assert effects.dtype == np.int64
                assert set(effects) <= set(Effect)
                assert (counts >= 0).all()
                assert seen.dtype == worlds.spaces.dtype
                for name, values in worlds.spaces.split(seen).items():
                    high = worlds.spaces.fields[name].high
                    assert ((values >= 0) & (values <= high)).all(), f"{name} is out of range"

    def test_a_world_depends_on_its_key_alone(self) -> None:
        fresh, used = self.generated(), self.environment.worlds(COUNT)
        used.generate(ROWS, KEYS + np.uint64(1))
        list(self.wander(used))
        for row in ROWS[::-1]:
            used.generate(ROWS[[row]], KEYS[[row]])
        assert used.layouts(ROWS) == fresh.layouts(ROWS)
        assert len({json.dumps(layout) for layout in fresh.layouts(ROWS)}) > 1
        _assert_same(self.wander(used), self.wander(fresh))

    def test_rows_leave_each_other_alone(self) -> None:
        worlds, some, others = self.generated(), ROWS[1::2], ROWS[::2]
        before = worlds.observe(others, None)
        together = (
            tuple(part[np.isin(step[0], some)] for part in step)
            for step in self.wander(self.generated())
        )
        for alone, among_others in zip(self.wander(worlds, some), together, strict=True):
            np.testing.assert_equal(alone, among_others)
            assert (worlds.observe(others, None) == before).all()

    def test_no_rows_are_no_fault(self) -> None:
        worlds, none = self.generated(), ROWS[:0]
        worlds.generate(none, KEYS[:0])
        assert all(
            seen.shape == (0, worlds.spaces.size) for *_, seen, _ in self.wander(worlds, none)
        )

    def test_observing_fills_the_buffer_that_it_is_given(self) -> None:
        worlds = self.generated()
        dirty = np.full_like(worlds.spaces.empty(COUNT), 99)
        worlds.observe(ROWS, None, dirty)
        assert (dirty == worlds.observe(ROWS, None)).all()

    def test_a_layout_brings_back_its_world_through_a_file(self) -> None:
        environment, worlds = self.environment, self.generated()
        layouts = json.loads(json.dumps(worlds.layouts(ROWS)))
        assert [environment.read_layout(layout) for layout in layouts] == layouts
        _assert_same(self.wander(environment.load(layouts)), self.wander(worlds))

    def test_a_bad_layout_is_refused(self) -> None:
        good = self.generated().layouts(ROWS[:1])[0]
        spoilt: list[object] = [good | {key: {"odd": [None]}} for key in good]
        spoilt += None, [], "text", {}
        for bad in spoilt:
            try:
                self.environment.read_layout(bad)
            except DataError:
                continue
            raise AssertionError(f"read_layout took {bad}")

    def test_training_resumes_from_the_arrays(self) -> None:
        programs = load_training_programs(self.environment, self.programs)
        first, second = (SubtaskTasks(self.environment, programs, COUNT, "practice") for _ in "12")
        first.reset(KEYS)
        second.reset(~KEYS)
        choices = len(first.spaces.actions)
        before, after = np.random.default_rng(0).integers(choices, size=(2, 3 * STEPS, COUNT))
        out = StepBuffers.allocate(first)
        for actions in before:
            first.step(actions, out)
        for name, array in second.arrays().items():
            array[...] = first.arrays()[name]
        second.restore()

        def play(tasks: SubtaskTasks, steps: Ints) -> Iterator[tuple[Array, ...]]:
            for actions in steps:
                tasks.step(actions, out := StepBuffers.allocate(tasks))
                yield out

        _assert_same(play(first, after), play(second, after))

    def test_an_evaluated_episode_replays_and_animates(self) -> None:
        environment = self.environment
        episodes = load_validation_episodes(environment, self.valid)[:COUNT]
        results = run_suite(environment, episodes, Random(), Oracle()).results
        for result in results:
            *_, last = Replay.of(environment, result)
            assert last.result == result
            assert last.worlds.describe(0)
        assert render_gif(Replay.of(environment, results[0]), 3).startswith(b"GIF")

    def test_an_expert_takes_the_fewest_actions_where_there_is_one(self) -> None:
        environment, solved = self.environment, isinstance(self.generated(), Solved)
        episodes = load_validation_episodes(environment, self.valid)[:COUNT]
        results = run_suite(environment, episodes, Expert() if solved else Random(), None).results
        for result in results:
            assert result.shortest == (len(result.actions) if solved else None)
            assert result.outcome == Outcome.COMPLETED.label or not solved


def _assert_same(ours: Iterator[tuple[Array, ...]], theirs: Iterator[tuple[Array, ...]]) -> None:
    steps = list(zip(ours, theirs, strict=True))
    assert any(len(step[0]) for step, _ in steps), "no goal could be worked on"
    for own, other in steps:
        np.testing.assert_equal(own, other)
