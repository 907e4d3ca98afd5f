"""The training step of `SubtaskTasks` as one compiled function, spread over threads."""

from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numba

from pga.core.arrays import CACHE_LINE, Ints, Keys, allocate_integers
from pga.core.outcomes import Outcome
from pga.core.vector_env import StepBuffers
from pga.core.world import Environment, Purpose, RowKernels
from pga.execution.judge import Scores, clear_scores, judge_distance, judge_effect, judge_event
from pga.execution.tasks import SubtaskTasks, count_replays, draw_episode, score_action
from pga.lang.interpreter import BytecodeTable, Machines, run_machine, start_machine
from pga.lang.program import Program
from pga.utils.jit import inlined
from pga.utils.parallel import compile_parallel

_count_replays = inlined(count_replays)


class _StepState(NamedTuple):
    """The arrays of a `SubtaskTasks`, under the same names."""

    world: Any
    counts: Ints
    library: BytecodeTable
    machines: Machines
    scores: Scores
    streams: Keys
    episodes: Ints
    replayed: Ints
    max_replays: int
    subtask_counts: Ints  # [threads, kinds and padding, 2]
    no_answers: Ints  # the judge reads true counts, so it never stores an answer


class FusedSubtaskTasks(SubtaskTasks):
    """Gives the same results as `SubtaskTasks`, for worlds that supply row kernels.

    Args:
        thread_count: The number of slices of the rows that are stepped concurrently. The results
            do not depend on it.

    The other parameters are those of `SubtaskTasks`.
    """

    def __init__(
        self,
        environment: Environment,
        programs: Sequence[Program],
        env_count: int,
        purpose: Purpose = "evaluation",
        max_replays: int = 0,
        thread_count: int = 1,
    ) -> None:
        super().__init__(environment, programs, env_count, purpose, max_replays)
        judge, worlds = self.judge, self.judge.worlds
        inputs = worlds.get_fused_step_inputs(thread_count)
        assert inputs, f"{environment.name} has no row kernels"
        module, world, self.storage_dtype = inputs
        kind_count = self.subtask_counts.shape[1]
        padded_counts = allocate_integers(thread_count, kind_count + CACHE_LINE, 2)
        self.subtask_counts = padded_counts[:, :kind_count]
        self._state = _StepState(
            world,
            worlds.counts,
            judge.interpreter.library,
            judge.interpreter.machines,
            judge.scores,
            self.streams,
            self.episodes,
            self.replayed,
            self.max_replays,
            padded_counts,
            allocate_integers(0, 0),
        )
        example = self._state, self.rows, self.wrong_penalty, StepBuffers.allocate(self)
        self._step = _compile_step(module, numba.typeof(example))

    def step(self, actions: Ints, out: StepBuffers) -> None:
        arguments = self._state, actions, float(self.wrong_penalty), out
        self._step(arguments, len(self.subtask_counts))


def create_subtask_tasks(
    environment: Environment,
    programs: Sequence[Program],
    env_count: int,
    purpose: Purpose,
    max_replays: int,
    thread_count: int,
) -> SubtaskTasks:
    """Return `FusedSubtaskTasks` if the environment's worlds have row kernels, else the base."""
    arguments = environment, programs, env_count, purpose, max_replays
    if environment.worlds(1, purpose).get_fused_step_inputs(1):
        return FusedSubtaskTasks(*arguments, thread_count)
    return SubtaskTasks(*arguments)


@cache
def _compile_step(kernels: ModuleType, argument_type: Any) -> Callable[[Any, int], None]:
    # numba's cache key includes a closure's variables. A module is the same in every process,
    # which a compiled function is not.
    def step(arguments: Any, thread: int) -> None:
        state, actions, wrong_penalty, out = arguments[0]
        _step_slice(kernels, thread, state, actions, wrong_penalty, out)

    return compile_parallel(step, argument_type, kernels)


@inlined
def _step_slice(
    kernels: Any,
    thread: int,
    state: _StepState,
    actions: Ints,
    wrong_penalty: float,
    out: StepBuffers,
) -> None:
    thread_count = len(state.subtask_counts)
    world, scores = kernels.select_thread(state.world, thread), state.scores
    first_row = len(actions) * thread // thread_count
    for row in range(first_row, len(actions) * (thread + 1) // thread_count):
        goal = state.machines.goal[row]
        effect = kernels.apply_action(world, row, actions[row], goal)
        judge_effect(scores, row, effect, kernels.get_timeout(world, row), True)
        reward, terminated, truncated = score_action(effect, scores.outcome[row], wrong_penalty)
        out.rewards[row], out.terminated[row], out.truncated[row] = reward, terminated, truncated
        out.memory_reset_mask[row] = terminated or truncated
        if truncated:
            kernels.observe(world, row, goal, out.final_observations[row])
        if terminated or truncated:
            state.subtask_counts[thread, goal[0], int(truncated)] += 1
            _start_next_subtask(kernels, world, state, row)
        kernels.observe(world, row, goal, out.observations[row])


@inlined
def _start_next_subtask(kernels: RowKernels, world: Any, state: _StepState, row: int) -> None:
    """Advance `row` to a subtask that needs an action, through new episodes if necessary."""
    machines, scores, restarted = state.machines, state.scores, False
    while True:
        if scores.outcome[row] != Outcome.RUNNING.value:
            if not restarted:
                state.replayed[row] = _count_replays(
                    scores.steps[row], scores.shortest[row], state.replayed[row], state.max_replays
                )
                state.episodes[row] -= state.replayed[row] > 0
                restarted = True
            program, key = draw_episode(
                state.streams[row], state.episodes[row], len(state.library.starts)
            )
            state.episodes[row] += 1
            kernels.generate(world, row, key)
            start_machine(machines, row, program)
            clear_scores(scores, row)
        event = run_machine(state.library, machines, row, state.counts, state.no_answers)
        if judge_event(scores, row, event, True):
            distance = kernels.get_distance(world, row, machines.goal[row])
            judge_distance(scores, row, distance)
            if distance > 0:
                return
