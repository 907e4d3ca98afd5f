"""The one interpreter: a batch of resumable machines whose whole state is a few arrays.

A machine runs until it has something to say: a subtask, a query or that it has stopped. The
judge hands it the true counts and so is never asked; an agent answers each query by perception.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Rows, allocate_integers
from pga.core.vocabulary import ACHIEVE
from pga.lang.compile import Op
from pga.lang.condition_table import ConditionTable
from pga.lang.conditions import evaluate_comparison
from pga.lang.program import Program
from pga.utils.errors import PgaError
from pga.utils.jit import compiled, inlined

MAX_SUBTASKS = 10_000
MAX_STATEMENTS = 1_000_000


class Event(IntEnum):
    SUBTASK = 0
    QUERY = 1
    DONE = 2
    IDLE_LOOP = 3  # this and the rest make an episode endless
    TOO_MANY_SUBTASKS = 4
    TOO_MANY_STATEMENTS = 5


class BytecodeTable(NamedTuple):
    """Compiled programs, end to end."""

    code: Array  # [instructions, width]; int32, so that more of it stays in the cache
    starts: Ints  # [programs]
    addends: Ints  # the vocabulary's
    slots: int
    goal_width: int

    @staticmethod
    def of(programs: Sequence[Program], repair: bool = False) -> BytecodeTable:
        for program in programs:
            if program.code.condition_table and not repair:
                raise PgaError(f"{program.name}: achieve(...) only runs with repair=true")
        vocabulary, codes = programs[0].vocabulary, [program.code for program in programs]
        table, width = bytearray().join(code.instructions for code in codes), codes[0].width
        lengths = [len(code.instructions) // width for code in codes]
        return BytecodeTable(
            np.frombuffer(table, np.int32).reshape(-1, width),
            np.cumsum([0, *lengths[:-1]], dtype=np.int64),
            np.array(vocabulary.addends, np.int64),
            max(code.slots for code in codes),
            vocabulary.goal_width,
        )


class Machines(NamedTuple):
    """The state of N running programs."""

    program: Ints  # [N], index into the library
    address: Ints  # [N], counted from the program's start
    slots: Ints  # [N, slots]
    statements: Ints  # [N], reached so far
    subtasks: Ints  # [N], issued so far
    event: Ints  # [N], the latest
    line: Ints  # [N], of the latest event
    goal: Ints  # [N, goal_width], of the latest subtask
    query: Ints  # [N, 4], the latest
    answered: Ints  # [N], queries since the latest subtask
    recalled: Ints  # [N], which of those answers was used last


class Interpreter:
    def __init__(self, library: BytecodeTable, count: int) -> None:
        self.library = library
        self.condition_table: ConditionTable | None = None  # for programs with `achieve`
        widths = {"slots": [library.slots], "goal": [library.goal_width], "query": [4]}
        self.machines = Machines(
            *(allocate_integers(count, *widths.get(name, [])) for name in Machines._fields)
        )
        # Nothing changes until the next subtask, so an idle loop asks each of its queries once.
        self._answers = allocate_integers(count, 0)  # each is `2 * fingerprint + answer`

    def start(self, rows: Rows, programs: Ints) -> None:
        _start(self.machines, rows, programs)

    def advance(self, rows: Rows, counts: Ints | None = None) -> Ints:
        """Runs each row to its next `Event`. Given true `counts` `[N, Q]`, that is no query."""
        counts = _NO_COUNTS if counts is None else counts
        _advance(self.library, self.machines, rows, counts, self._answers)
        machines, events = self.machines, self.machines.event[rows]
        if self.condition_table:
            for row in rows[(events == Event.SUBTASK) & (machines.goal[rows, 0] == ACHIEVE)]:
                place = machines.program[row], machines.goal[row, 1], machines.slots[row]
                machines.goal[row, 1] = self.condition_table.number(*place)
        return events

    def points(self, rows: Rows) -> Ints:
        """Where each row stands in its program. From equal points, equal worlds go on alike."""
        return np.column_stack([self.machines.address[rows], self.machines.slots[rows].clip(min=0)])

    def answer(self, rows: Rows, answers: Bools) -> None:
        """Replies to the rows that stopped at a query."""
        machines = self.machines
        fingerprints = _fingerprint(*machines.query[rows, :3].T)
        if machines.answered[rows].max() == (width := self._answers.shape[1]):
            self._answers = np.pad(self._answers, [(0, 0), (0, width + 8)])
        self._answers[rows, machines.answered[rows]] = 2 * fingerprints + answers
        machines.answered[rows] += 1


def _fingerprint(quantity: Any, comparison: Any, number: Any) -> Any:
    return (quantity << 33) | (comparison << 30) | number


_NO_COUNTS = allocate_integers(0, 0)
_holds_one = compiled(evaluate_comparison)
_fingerprint_one = compiled(_fingerprint)


@compiled
def _start(machines: Machines, rows: Rows, programs: Ints) -> None:
    for k, row in enumerate(rows):
        start_machine(machines, row, programs[k])


@compiled
def _advance(
    library: BytecodeTable, machines: Machines, rows: Rows, counts: Ints, answers: Ints
) -> None:
    for row in rows:
        run_machine(library, machines, row, counts, answers)


@inlined
def start_machine(machines: Machines, row: int, program: int) -> None:
    """Point the machine in `row` at the first instruction of `program`."""
    machines.program[row] = program
    machines.address[row] = machines.statements[row] = 0
    machines.subtasks[row] = machines.answered[row] = 0


@inlined
def run_machine(
    library: BytecodeTable, machines: Machines, row: int, counts: Ints, answers: Ints
) -> int:
    """Run the machine in `row` to its next `Event`, and record and return that event."""
    event = machines.event[row] = _run(library, machines, row, counts, answers).value
    return event


@compiled
def _run(
    library: BytecodeTable, machines: Machines, row: int, counts: Ints, answers: Ints
) -> Event:
    start, slots = library.starts[machines.program[row]], machines.slots[row]
    while True:
        instruction = library.code[start + machines.address[row]]
        op, operands = instruction[0], instruction[2:]
        machines.line[row] = instruction[1]
        following = machines.address[row] + 1

        if op == Op.REACH:
            machines.statements[row] += 1
            if machines.statements[row] > MAX_STATEMENTS:
                return Event.TOO_MANY_STATEMENTS
        elif op == Op.SUBTASK or op == Op.ACHIEVE:
            if machines.subtasks[row] == MAX_SUBTASKS:
                return Event.TOO_MANY_SUBTASKS
            for i in range(library.goal_width):
                machines.goal[row, i] = _value(operands[i], slots)
            if op == Op.ACHIEVE:
                machines.goal[row, 0], machines.goal[row, 1] = ACHIEVE, operands[0]
            machines.subtasks[row] += 1
            machines.answered[row] = 0
            machines.address[row] = following
            return Event.SUBTASK
        elif op == Op.TEST:
            query = machines.query[row]
            query[0] = 0
            for i in range(library.addends.shape[1]):
                query[0] += library.addends[operands[0], i, _value(operands[5 + i], slots)]
            query[1], query[2], query[3] = operands[1], _value(operands[2], slots), operands[0]
            answer = _known_answer(machines, row, counts, answers)
            if answer < 0:
                return Event.QUERY
            following = operands[3] if answer else operands[4]
        elif op == Op.JUMP:
            following = _value(operands[0], slots)
        elif op == Op.SET:
            slots[operands[0]] = _value(operands[1], slots)
        elif op == Op.COUNT_DOWN:
            slots[operands[0]] -= 1
            if slots[operands[0]] < 0:
                following = operands[1]
        elif op == Op.BEGIN_PASS:
            slots[operands[0]] = ~machines.subtasks[row]  # negative, for `points`
        elif op == Op.END_PASS:
            if slots[operands[0]] == ~machines.subtasks[row]:
                return Event.IDLE_LOOP
        else:
            return Event.DONE
        machines.address[row] = following


@compiled
def _value(operand: int, slots: Ints) -> int:
    return operand if operand >= 0 else int(slots[~operand])


@compiled
def _known_answer(machines: Machines, row: int, counts: Ints, answers: Ints) -> int:
    """1 or 0 for the row's query, or -1 if it has to be asked."""
    query = machines.query[row]
    if len(counts):
        return int(_holds_one(counts[row, query[0]], query[1], query[2]))
    fingerprint = _fingerprint_one(query[0], query[1], query[2])
    known, index = machines.answered[row], machines.recalled[row]
    for _ in range(known):  # a loop asks in the same order each time, so go on from the last
        index = (index + 1) % known
        if answers[row, index] >> 1 == fingerprint:
            machines.recalled[row] = index
            return int(answers[row, index] & 1)
    return -1
