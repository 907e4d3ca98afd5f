"""Endless batches of work for a policy: the subtasks of programs, or whole programs.

Each row draws its episodes from its own stream, so it does the same in a batch of any size.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from pga.core.arrays import Array, Bools, Floats, Ints, Keys, Rows, allocate_integers
from pga.core.outcomes import Effect, Outcome
from pga.core.streams import draw_one
from pga.core.vector_env import StepBuffers
from pga.core.world import Environment, Purpose, Solved
from pga.execution.judge import Judge
from pga.execution.missions import MissionTable
from pga.execution.references import expert_actions
from pga.execution.solvable import BATCH, WorldFinder
from pga.lang.interpreter import BytecodeTable
from pga.lang.program import Program
from pga.utils.errors import PgaError
from pga.utils.jit import compiled, inlined

DONE, WRONG = Effect.DONE.value, Effect.WRONG.value
TIMEOUT = Outcome.TIMEOUT.value
MAX_EMPTY_EPISODES = 100_000


@inlined
def score_action(effect: Any, outcome: Any, wrong_penalty: float) -> tuple[Any, Any, Any]:
    """Return a subtask's reward, `terminated` and `truncated` for one action."""
    done = effect == DONE
    truncated = (outcome == TIMEOUT) & ~done
    reward = done - np.float32(wrong_penalty) * (effect == WRONG)
    return reward, (done | (outcome != 0)) & ~truncated, truncated


@compiled
def _score_actions(
    effects: Ints, outcomes: Ints, wrong_penalty: float, rewards: Floats, ends: Bools
) -> None:
    for k, effect in enumerate(effects):
        rewards[k], ends[0, k], ends[1, k] = score_action(effect, outcomes[k], wrong_penalty)


def count_replays(steps: Any, shortest: Any, replayed: Any, max_replays: int) -> Any:
    """Return which replay of a finished episode comes next, or 0 for a new episode."""
    return (replayed + 1) * ((steps > shortest) & (replayed < max_replays))


@compiled
def draw_episode(stream: Any, episode: int, program_count: int) -> tuple[Any, Any]:
    """Return the program's index and the world's key for episode number `episode` of `stream`."""
    program = np.int64(draw_one(stream, 2 * episode) % np.uint64(program_count))
    return program, draw_one(stream, 2 * episode + 1)


@compiled
def _draw_episodes(
    streams: Keys, episodes: Ints, program_count: int, programs: Ints, keys: Keys
) -> None:
    for k, stream in enumerate(streams):
        programs[k], keys[k] = draw_episode(stream, episodes[k], program_count)


class Tasks(ABC):
    """Implements `VectorEnv`. Without `programs`, each world's own mission is its program."""

    def __init__(
        self, environment: Environment, programs: Sequence[Program], count: int, purpose: Purpose
    ) -> None:
        worlds = environment.worlds(count, purpose)
        self.spaces = worlds.spaces
        self.storage_dtype = self.spaces.dtype
        self.env_count = count
        self.rows = np.arange(count)
        self.book = None if programs else MissionTable(environment.vocabulary, worlds)
        self.judge = Judge(worlds, self.book.library() if self.book else BytecodeTable.of(programs))
        self.streams = np.zeros(count, np.uint64)
        self.episodes = allocate_integers(count)  # begun so far

    def reset(self, streams: Keys, rows: Rows | None = None) -> None:
        """Start `rows`, by default all, at the first episode of their new `streams`."""
        rows = self.rows if rows is None else rows
        self.streams[rows] = streams
        self.episodes[rows] = 0
        self.restart(rows)

    def restart(self, rows: Rows) -> None:
        """Moves on to the next episode that has something to do."""
        for _ in range(MAX_EMPTY_EPISODES):
            if not len(rows):
                return
            programs, keys = self._episodes(rows)
            self.episodes[rows] += 1
            self.judge.worlds.generate(rows, keys)
            self.judge.start(rows, self._take_missions(rows) if self.book else programs)
            self.judge.next_subtask(rows)
            rows = self._ended(rows)
        raise PgaError(
            f"{MAX_EMPTY_EPISODES:,} generated episodes in a row ended before any action was "
            "needed: these worlds do not suit these programs"
        )

    def observe(self, out: Array | None = None) -> Array:
        return self.judge.worlds.observe(self.rows, self.judge.goals, out)

    def expert_actions(self) -> Ints:
        return expert_actions(self.judge.worlds, self.rows, self.judge.goals)

    def step(self, actions: Ints, out: StepBuffers) -> None:
        out.rewards[:], out.terminated[:], out.truncated[:] = self.act(actions)
        ended, truncated_rows = out.terminated | out.truncated, np.flatnonzero(out.truncated)
        final_observations = self.judge.worlds.observe(truncated_rows, self.judge.goals)
        out.final_observations[truncated_rows] = final_observations
        episodes = self.episodes.copy()
        self.move_on(np.flatnonzero(ended))
        out.memory_reset_mask[:] = self.episodes != episodes if self.spaces.partial else ended
        self.observe(out.observations)

    @abstractmethod
    def act(self, actions: Ints, rows: Rows | None = None) -> tuple[Floats, Bools, Bools]:
        """Apply one action in each of `rows`, by default all, and return their reward, terminated
        and truncated. Rows that end stay so until `move_on`."""

    def move_on(self, rows: Rows) -> None:
        """Starts the next RL episode in rows that have ended theirs."""
        self.restart(rows)

    def _episodes(self, rows: Rows) -> tuple[Ints, Keys]:
        """The program and the world's key for the next episode of each row."""
        return self._draw(self.streams[rows], self.episodes[rows])

    def _take_missions(self, rows: Rows) -> Ints:
        """Gives the numbers of their programs."""
        assert self.book
        self.book.take(rows)
        self.judge.interpreter.library = self.book.library()
        return rows

    def _ended(self, rows: Rows) -> Rows:
        return rows[self.judge.scores.outcome[rows] != 0]

    def _draw(self, streams: Keys, episodes: Ints) -> tuple[Ints, Keys]:
        programs, keys = np.empty_like(episodes), np.empty_like(streams)
        program_count = len(self.judge.interpreter.library.starts)
        _draw_episodes(streams, episodes, program_count, programs, keys)
        return programs, keys


class SubtaskTasks(Tasks):
    """What PPO trains on. Programs run on generated worlds until they end, are blocked or time
    out, and each of their subtasks is one RL episode, which pays 1 when it is done.

    Args:
        environment: Generates the worlds.
        programs: Drawn uniformly for each episode; empty where the worlds set missions.
        env_count: The number of rows.
        purpose: Selects the distribution of worlds.
        max_replays: How often, at most, a program that took more steps than it needed runs again.
    """

    def __init__(
        self,
        environment: Environment,
        programs: Sequence[Program],
        env_count: int,
        purpose: Purpose = "evaluation",
        max_replays: int = 0,
    ) -> None:
        super().__init__(environment, programs, env_count, purpose)
        self.wrong_penalty = 0.1
        self.max_replays = max_replays if isinstance(self.judge.worlds, Solved) else 0
        self.replayed = allocate_integers(env_count)
        # [threads, kinds, 2]: the RL episodes that were terminated, and those that were truncated
        self.subtask_counts = allocate_integers(1, len(environment.vocabulary.subtasks), 2)

    def arrays(self) -> dict[str, Array]:
        """The whole state. To bring one back, write to these arrays and call `restore`."""
        streams = self.streams.view(np.int64)  # torch cannot pickle unsigned ones
        own = {"streams": streams, "episodes": self.episodes, "replayed": self.replayed}
        return own | self.judge.arrays()

    def restore(self) -> None:
        self.judge.worlds.restore()
        if self.book:
            self._take_missions(self.rows)

    def act(self, actions: Ints, rows: Rows | None = None) -> tuple[Floats, Bools, Bools]:
        # Ending the episode on a wrong craft teaches the policy never to place anything, and
        # letting it stand teaches it to place gold in order to mine it. So it is undone.
        rows = self.rows if rows is None else rows
        effects = self.judge.step(rows, actions, undo_wrong=True)
        rewards, ends = np.empty(len(rows), np.float32), np.empty((2, len(rows)), bool)
        _score_actions(
            effects, self.judge.scores.outcome[rows], float(self.wrong_penalty), rewards, ends
        )
        return rewards, ends[0], ends[1]

    def move_on(self, rows: Rows) -> None:
        judge, scores = self.judge, self.judge.scores
        truncated = scores.outcome[rows] == TIMEOUT
        np.add.at(self.subtask_counts[0], (judge.goals[rows, 0], truncated.astype(int)), 1)
        judge.next_subtask(rows[~truncated])
        ended = self._ended(rows)
        if self.max_replays:
            self.replayed[ended] = count_replays(
                scores.steps[ended], scores.shortest[ended], self.replayed[ended], self.max_replays
            )
            self.episodes[ended] -= self.replayed[ended] > 0
        self.restart(ended)


class ProgramTasks(Tasks):
    """An RL episode is a whole solvable program under the judge's rules. Each subtask pays 1."""

    def __init__(self, environment: Environment, programs: Sequence[Program], count: int) -> None:
        super().__init__(environment, programs, count, "evaluation")
        self.finder = WorldFinder(environment, programs) if programs else None
        # Solvable worlds are much cheaper to find in bulk, so each row keeps a ring of them.
        depth = int(np.clip(4 * BATCH // count, 8, 256))
        self._programs, self._keys = (
            allocate_integers(count, depth),
            np.zeros((count, depth), np.uint64),
        )
        self._found = allocate_integers(count)

    def reset(self, streams: Keys, rows: Rows | None = None) -> None:
        self._found[self.rows if rows is None else rows] = 0
        super().reset(streams, rows)

    def act(self, actions: Ints, rows: Rows | None = None) -> tuple[Floats, Bools, Bools]:
        rows = self.rows if rows is None else rows
        done = self.judge.step(rows, actions) == DONE
        self.judge.next_subtask(rows[done])
        outcomes = self.judge.scores.outcome[rows]
        return done.astype(np.float32), (outcomes != 0) & (outcomes != TIMEOUT), outcomes == TIMEOUT

    def _episodes(self, rows: Rows) -> tuple[Ints, Keys]:
        if not self.finder:
            return super()._episodes(rows)
        depth = self._keys.shape[1]
        if (self.episodes[rows] == self._found[rows]).any():
            # The rings fill up as they are used, so that a reset with a new seed stays quick.
            expected = self.episodes + np.minimum(self.episodes.max() + 1, depth)
            episodes = self._found[:, None] + np.arange(depth)
            owners, nth = np.nonzero(episodes < expected[:, None])
            episodes = episodes[owners, nth]
            programs, streams = self._draw(self.streams[owners], episodes)
            self._programs[owners, episodes % depth] = programs
            self._keys[owners, episodes % depth] = self.finder.find(programs, streams)
            self._found[:] = np.maximum(self._found, expected)
        places = self.episodes[rows] % depth
        return self._programs[rows, places], self._keys[rows, places]
