"""The judge under `repair=true`, and what the agent loop asks of a planner."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Rows, allocate_integers
from pga.core.outcomes import Effect, Outcome
from pga.core.vocabulary import ACHIEVE, NUMBER
from pga.core.world import Worlds
from pga.execution.episodes import Repair
from pga.execution.judge import Agreement, Judge
from pga.lang.condition_table import ConditionTable
from pga.lang.conditions import Subject, failing, list_tests
from pga.lang.interpreter import BytecodeTable

MAX_CRAFTS = 1_000  # within one subtask
UNMET = ~0  # the distance of an `achieve` whose condition is false


def compute_goal_distances(
    worlds: Worlds, condition_table: ConditionTable, rows: Rows, goals: Ints
) -> Ints:
    """Like `worlds.distance`, and for `achieve` as well."""
    wishing, found = goals[rows, 0] == ACHIEVE, allocate_integers(len(rows))
    found[~wishing] = worlds.distance(rows[~wishing], goals)
    for k in np.flatnonzero(wishing):
        count = create_counter(condition_table, worlds.counts[rows[k]])
        if failing(condition_table.conditions[goals[rows[k], 1]], count):
            found[k] = UNMET
    return found


def create_counter(condition_table: ConditionTable, counts: Ints) -> Callable[[Subject], int]:
    """Return a function from a quantity to its entry in one world's `counts` `[Q]`."""
    return lambda subject: int(counts[condition_table.vocabulary.quantity_numbers[subject]])


def is_repair(
    condition_table: ConditionTable,
    craft: Sequence[str],
    goal: Sequence[int],
    count: Callable[[Subject], int],
) -> bool:
    """Return whether the vocabulary's `repairs` allow a craft while `goal` is blocked.

    Args:
        condition_table: Has the vocabulary, and the condition of a `goal` that is an `achieve`.
        craft: The name and the symbols of the subtask that the craft does.
        goal: The program's own subtask.
        count: Gives the value of a quantity before the craft.
    """
    vocabulary, (name, *symbols) = condition_table.vocabulary, craft
    rules = (rule[-1] for rule in vocabulary.repairs.values() if rule[:-1] == list(craft))
    rule = next(rules, "never" if vocabulary.repairs else "always")
    tests = list_tests(condition_table.conditions[goal[1]]) if goal[0] == ACHIEVE else []
    if rule == "achieve":
        changes = vocabulary.bind_effects(name, symbols)
        return any(
            test.is_approached(count(test.subject), changes.get(test.subject, 0)) for test in tests
        )
    if rule == "own":
        own_symbols = {symbol for test in tests for symbol in test.subject[1:]}
        if goal[0] != ACHIEVE:
            kinds = vocabulary.subtasks[vocabulary.subtask_names[goal[0]]]
            arguments = zip(kinds, goal[1:], strict=False)
            own_symbols = {vocabulary.symbol_names[n] for kind, n in arguments if kind != NUMBER}
        return own_symbols.issuperset(symbols)
    return rule == "always"


class RepairingJudge(Judge):
    """A blocked subtask goes on, and repairs pass for as long as it is blocked."""

    def __init__(
        self,
        worlds: Worlds,
        library: BytecodeTable,
        condition_table: ConditionTable,
        agrees: Agreement | None = None,
    ) -> None:
        super().__init__(worlds, library, agrees)
        self.condition_table = self.interpreter.condition_table = condition_table
        self.ledger = worlds.create_ledger()
        count = len(self.goals)
        self.was_blocked = np.zeros(count, bool)
        self.extra, self._extra_here = (
            allocate_integers(count),
            allocate_integers(count),
        )  # crafts that passed

    def arrays(self) -> dict[str, Array]:
        entries = self.ledger.get_state_arrays().items()
        return super().arrays() | {f"ledger.{name}": array for name, array in entries}

    def step(self, rows: Rows, actions: Ints, undo_wrong: bool = False) -> Ints:
        """A craft that passes has the effect WRONG, unless it achieves what was wished for."""
        scores, blocked = (
            self.scores,
            compute_goal_distances(self.worlds, self.condition_table, rows, self.goals) < 0,
        )
        allowed = blocked & ~self.ledger.would_take_back(rows, actions)
        allowed[allowed] = list(
            map(self._allows, rows[allowed].tolist(), actions[allowed].tolist(), strict=True)
        )
        effects = self.worlds.step(rows, actions, self.goals, False)
        self.ledger.record_subtasks(rows[effects == Effect.DONE], self.goals)
        passes = allowed & (effects == Effect.WRONG)
        self.extra[rows] += passes
        self._extra_here[rows] += passes
        effects[self.granted(rows)] = Effect.DONE

        repaired = passes & (effects != Effect.DONE)
        scores.clock[rows[repaired]] = -1  # this action is about to be counted
        self._rule(rows, np.where(repaired, Effect.NONE, effects), False)
        scores.outcome[rows[repaired & (self._extra_here[rows] > MAX_CRAFTS)]] = Outcome.TIMEOUT
        return effects

    def granted(self, rows: Rows) -> Bools:
        """Whether each is at an `achieve` whose condition is true."""
        granted = self.goals[rows, 0] == ACHIEVE
        granted[granted] = (
            compute_goal_distances(self.worlds, self.condition_table, rows[granted], self.goals)
            == 0
        )
        return granted

    def too_many_crafts(self, row: int) -> bool:
        return bool(self._extra_here[row] > MAX_CRAFTS)

    def _allows(self, row: int, action: int) -> bool:
        vocabulary = self.condition_table.vocabulary
        if not (rule := vocabulary.repairs.get(vocabulary.actions[action])):
            return not vocabulary.repairs
        count = create_counter(self.condition_table, self.worlds.counts[row])
        return is_repair(self.condition_table, rule[:-1], self.goals[row].tolist(), count)

    def _measure(self, rows: Rows) -> Ints:
        found = compute_goal_distances(self.worlds, self.condition_table, rows, self.goals)
        self.was_blocked[rows] |= found < 0
        self._extra_here[rows] = 0
        return np.where(found < 0, 1, found)


class Planner(Protocol):
    """For one batch of episodes, it chooses what the controller works on."""

    goals: Ints  # [N, goal_width]
    repairs: list[list[Repair]]  # each episode's decisions

    def look(self, rows: Rows, crafted: Bools) -> dict[int, str]:
        """Sets the goals of rows in which something has changed, by a craft of the agent's or not.

        Gives the rows that give up, each with what the planner could not do.
        """
