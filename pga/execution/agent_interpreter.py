"""The agent's side of an episode: its own interpreter, run on what it perceives."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from pga.core.arrays import Bools, Ints, Keys, Rows, allocate_integers
from pga.core.protocols import Perceiver
from pga.core.streams import draw_uniform
from pga.core.world import Worlds
from pga.execution.references import Oracle
from pga.lang.interpreter import BytecodeTable, Event, Interpreter

SUBTASK, QUERY, DONE = Event.SUBTASK.value, Event.QUERY.value, Event.DONE.value


def advance_to_subtasks(
    interpreter: Interpreter, rows: Rows, answer_queries: Callable[[Rows], Bools]
) -> None:
    """Run each of `rows` to its next subtask or its end, and answer its queries on the way."""
    while len(rows := rows[interpreter.advance(rows) == QUERY]):
        interpreter.answer(rows, answer_queries(rows))


class AgentInterpreter:
    def __init__(
        self,
        worlds: Worlds,
        library: BytecodeTable,
        perceiver: Perceiver,
        noise: float,
        streams: Keys,
    ) -> None:
        """Each answer is flipped with probability `noise`, as the episode's stream decides."""
        count = len(worlds.counts)
        self.worlds = worlds
        self.perceiver = perceiver
        self.noise = noise
        self.streams = ~streams  # apart from the draws that decide its actions
        self.interpreter = Interpreter(library, count)
        self.machines = self.interpreter.machines
        # The record. The agent never reads it, and it alone knows the true answers.
        self.issued: list[tuple[Rows, Ints]] = []
        self.misread: list[list[int]] = [[] for _ in range(count)]
        self.answers: Counter[tuple[int, int, bool]] = Counter()  # by quantity, source, right
        self._asked = allocate_integers(count)

    def agrees(self, rows: Rows, events: Ints, goals: Ints) -> Bools:
        """Runs on to the agent's next subtask, and says whether the judge has the same one."""
        active_rows = rows[events <= DONE]  # an endless program has been judged already
        advance_to_subtasks(self.interpreter, active_rows, self._perceive)
        issuing = active_rows[self.machines.event[active_rows] == SUBTASK]
        self.issued.append((issuing, self.machines.goal[issuing]))
        issued = self.machines.event[rows] == SUBTASK
        same_goal = (self.machines.goal[rows] == goals[rows]).all(axis=1)
        return np.where(events == SUBTASK, issued & same_goal, ~issued)

    def _perceive(self, rows: Rows) -> Bools:
        queries = self.machines.query[rows]
        answers = self.perceiver.answer(self.worlds, rows, queries)
        if self.noise:
            answers = answers ^ (draw_uniform(self.streams[rows], self._asked[rows]) < self.noise)

        right = answers == Oracle().answer(self.worlds, rows, queries)
        self.answers.update(zip(*queries[:, [0, 3]].T.tolist(), right.tolist(), strict=True))
        for row in rows[~right]:
            self.misread[row].append(int(self._asked[row]))
        self._asked[rows] += 1
        return answers
