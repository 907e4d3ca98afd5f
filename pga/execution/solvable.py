"""Finds generated worlds on which programs can be carried out."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pga.core.arrays import Bools, Ints, Keys, Rows, allocate_integers
from pga.core.outcomes import Outcome
from pga.core.streams import draw_keys
from pga.core.world import Environment, Solved
from pga.execution.judge import Judge
from pga.execution.reasons import explain_outcome
from pga.lang.interpreter import MAX_SUBTASKS, BytecodeTable
from pga.lang.program import Program
from pga.utils.errors import PgaError

BATCH = 8_192
MAX_WORLDS = 100_000  # tried for one episode
MAX_UNSOLVED = 2_000  # where there is no expert, as only the program's start has to suit them
MAX_WORK = 5_000_000  # statements run on them; an endless program uses this up first


def check_solvable(judge: Judge, rows: Rows, max_subtasks: int = MAX_SUBTASKS) -> Bools:
    """Runs started episodes, doing each subtask at once. True for those that make fair tests.

    Those are solvable whichever paths the agent takes, and need at least one action. With no
    expert to tell, they are those in which the first subtask that needs an action is not blocked.
    """
    going, scores = rows, judge.scores
    if not isinstance(judge.worlds, Solved):
        judge.next_subtask(rows)
        return np.asarray(scores.outcome[rows] == Outcome.RUNNING.value)
    while len(going):
        judge.bring_up(going)
        going = judge.running(going)
        # A subtask that is done already may be so only by luck, so `fulfil` sees those too.
        going = going[judge.worlds.fulfil(going, judge.goals)]
        going = going[judge.interpreter.machines.subtasks[going] <= max_subtasks]
    completed = scores.outcome[rows] == Outcome.COMPLETED.value
    return np.asarray(completed & (scores.shortest[rows] > 0))


def format_common_causes(causes: Counter[str]) -> str:
    return "".join(f"\n  {n / causes.total():4.0%}  {cause}" for cause, n in causes.most_common(4))


class WorldFinder:
    def __init__(self, environment: Environment, programs: Sequence[Program]) -> None:
        self.environment = environment
        self.programs = programs
        self.library = BytecodeTable.of(programs)
        self.judge = Judge(environment.worlds(BATCH), self.library)
        self.max_worlds = MAX_WORLDS if isinstance(self.judge.worlds, Solved) else MAX_UNSOLVED

    def try_worlds(self, programs: Ints, keys: Keys, max_subtasks: int = MAX_SUBTASKS) -> Bools:
        """Rehearses at most `BATCH` programs, each on the world of its key."""
        rows = np.arange(len(keys))
        self.judge.worlds.generate(rows, keys)
        self.judge.start(rows, programs)
        return check_solvable(self.judge, rows, max_subtasks)

    def find(self, programs: Ints, streams: Keys) -> Keys:
        """For each program, the key of the first world in its stream that makes a fair test."""
        found = np.zeros(len(programs), np.uint64)
        tried, work = allocate_integers(len(programs)), allocate_integers(len(programs))
        pending, faults = np.arange(len(programs)), dict[int, str]()
        while len(pending):
            # An episode gets more tries at once the more it has had, and the stubborn go first,
            # so that a program with no world at all is reported soon.
            tries = np.clip(tried[pending] // 2, 1, BATCH)
            taken = np.searchsorted(np.cumsum(tries), BATCH, side="right")
            batch, tries = pending[:taken], tries[:taken]
            owner = np.repeat(batch, tries)
            nth = np.arange(len(owner)) - np.repeat(np.cumsum(tries) - tries, tries)
            keys = draw_keys(streams[owner], tried[owner] + nth)
            fair = self.try_worlds(programs[owner], keys)

            solved, first = np.unique(owner[fair], return_index=True)
            found[solved] = keys[fair][first]
            tried[batch] += tries
            np.add.at(work, owner, self.judge.interpreter.machines.statements[: len(owner)])
            batch = np.setdiff1d(batch, solved, assume_unique=True)
            pending = np.concatenate([batch, pending[taken:]])
            for hopeless in batch[(tried[batch] > self.max_worlds) | (work[batch] > MAX_WORK)]:
                program, rows = programs[hopeless], np.flatnonzero(owner == hopeless)
                faults.setdefault(program, self._explain_failure(program, tried[hopeless], rows))
                pending = pending[programs[pending] != program]
        if faults:
            raise PgaError("\n".join(faults[program] for program in sorted(faults)))
        return found

    def _explain_failure(self, index: int, tried: int, rows: Rows) -> str:
        program = self.programs[index]
        causes = Counter(self._cause(program, row) for row in rows[:1000])
        return (
            f"{program.name}: none of {tried:,} generated '{self.environment.name}' worlds "
            f"can solve this program. The commonest causes:{format_common_causes(causes)}"
        )

    def _cause(self, program: Program, row: int) -> str:
        match self.judge.scores.outcome[row]:
            case Outcome.COMPLETED:
                return "the program ends without needing any action"
            case Outcome.RUNNING:
                line = self.judge.interpreter.machines.line[row]
                return f"line {line}: the cell is on a bridge, which generated episodes avoid"
        return explain_outcome(self.judge, row, program.vocabulary)
