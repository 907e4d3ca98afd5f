"""Training tasks for an end-to-end agent, which is given whole instructions and never a goal."""

from collections.abc import Sequence

import numpy as np

from pga.core.arrays import Array, Ints, Keys, Rows, allocate_integers
from pga.core.instructed import add_instruction_fields, observe_instructed
from pga.core.streams import draw_indices, draw_keys
from pga.core.vector_env import StepBuffers
from pga.core.world import Environment, Purpose
from pga.execution.tasks import SubtaskTasks
from pga.lang.program import Program

CHOICES = 4  # of programs for a row, so that one that few worlds suit cannot hold it up
MAX_SUBTASKS = 200  # in an episode; a loop that runs longer teaches nothing more


class InstructedTasks(SubtaskTasks):
    """The same subtasks, rewards and returns, but an agent's memory lasts for a whole program.

    With `sparse`, a return lasts as long, and only the program's end pays.
    """

    def __init__(
        self,
        environment: Environment,
        programs: Sequence[Program],
        count: int,
        purpose: Purpose,
        sparse: bool,
    ) -> None:
        super().__init__(environment, programs, count, purpose)
        self.spaces = add_instruction_fields(self.spaces)
        self.sparse = sparse
        self.told = allocate_integers(
            count
        )  # how many of its subtasks each row had done at its last step
        self.offered = np.arange(len(programs))  # to the episodes that start from now on
        self.read = self.offered  # the programs whose instructions the policy has, in order

    @property
    def programs(self) -> Ints:
        return self.judge.interpreter.machines.program

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"told": self.told}

    def restart(self, rows: Rows) -> None:
        super().restart(rows)
        self.told[rows] = 0

    def observe(self, out: Array | None = None) -> Array:
        return self._observe(self.rows, out)

    def step(self, actions: Ints, out: StepBuffers) -> None:
        scores, episodes = self.judge.scores, self.episodes.copy()
        self.told[:] = scores.subtasks
        rewards, done, out.truncated[:] = self.act(actions)
        out.final_observations[out.truncated] = self._observe(np.flatnonzero(out.truncated))
        self.move_on(np.flatnonzero(done | out.truncated))
        self.restart(np.flatnonzero(scores.subtasks > MAX_SUBTASKS))
        restarted = self.episodes != episodes
        if self.sparse:  # a program that turns out to be blocked has been done as far as it can be
            rewards, done = rewards - (done & ~restarted), done & restarted
        out.rewards[:], out.terminated[:], out.memory_reset_mask[:] = rewards, done, restarted
        self.observe(out.observations)

    def _observe(self, rows: Rows, out: Array | None = None) -> Array:
        instructions = np.searchsorted(self.read, self.programs[rows])
        done = self.judge.scores.subtasks[rows] - self.told[rows]
        return observe_instructed(self.judge.worlds, rows, instructions, done, out)

    def _episodes(self, rows: Rows) -> tuple[Ints, Keys]:
        """Neighbouring rows share their programs, so a minibatch has few to encode."""
        streams, episodes, offered = self.streams[rows], self.episodes[rows], len(self.offered)
        places = rows * offered // self.env_count + draw_indices(streams, 2 * episodes, CHOICES)
        return self.offered[places % offered], draw_keys(streams, 2 * episodes + 1)
