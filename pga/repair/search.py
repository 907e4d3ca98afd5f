"""The fewest repairs that get a whole program done, by breadth-first search on the true state.

The agent never uses it. It is the yardstick for the planner, and finds the frozen suites.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Array, Ints, Rows
from pga.core.vocabulary import ACHIEVE
from pga.core.world import Environment, Solved
from pga.execution.judge import Judge
from pga.execution.repairing import (
    RepairingJudge,
    compute_goal_distances,
    create_counter,
    is_repair,
)
from pga.lang.interpreter import Event
from pga.repair.domain import Domain

MAX_STATES = 20_000  # tried, in one search
MAX_RUN = 300  # subtasks in a row without a block; more is taken for an endless loop
MAX_LEAN = 3  # repairs for one block; wood, a bridge and an item are the most that a preset needs
Spent = tuple[int, ...]  # kinds of repair, in order of their numbers
Layer = tuple[Rows, Ints, Ints]  # for each state: its parent, the program's subtask and the repair
States = dict[str, Array]


class Step(NamedTuple):
    subtask: int  # the number of the program's own, from 1, that it comes before
    goal: list[int]


class Found(NamedTuple):
    plan: list[Step] | None
    tried: int  # states; `MAX_STATES` if the search was cut short


class Search:
    """States with the same counts, at the same point of the program, are taken for the same."""

    def __init__(self, environment: Environment, source: Judge) -> None:
        """Searches start from the rows of `source`, whose maps must be of the preset's size."""
        worlds, condition_table = environment.worlds(MAX_STATES), source.interpreter.condition_table
        assert isinstance(worlds, Solved)
        assert condition_table
        self.source, self.worlds, self.condition_table = source, worlds, condition_table
        self.judge = RepairingJudge(worlds, source.interpreter.library, condition_table)
        self.ledger = self.judge.ledger
        self.machines = self.judge.interpreter.machines
        self.domain = Domain(environment.vocabulary)

    def run(self, row: int, lean: bool = True) -> Found:
        """From the subtask that has come up in a row of the source.

        With `lean`, each block is lifted by repairs of which none could be left out. Otherwise a
        block is also a chance for any other repair, such as a bridge that a later `if` asks for.
        """
        rows, tried = self._load(self.source.arrays(), np.array([row])), 0
        machines, layers, seen = self.machines, list[Layer](), set[object]()
        lifters = defaultdict[bytes, list[Spent]](list)
        # Each row's block began in some state, and it has spent some repairs on that since.
        stories: list[tuple[bytes, Spent]] = [(b"", ())]
        while True:
            before = machines.subtasks[: len(stories)].copy()
            lifted = (
                compute_goal_distances(self.worlds, self.condition_table, rows, machines.goal) >= 0
            )
            if lean:
                needed = [_is_lean(lifters, *stories[each]) for each in rows[lifted]]
                rows = np.setdiff1d(rows, rows[lifted][~np.array(needed, bool)])
            blocked, finished = self._carry_on(rows)
            if len(finished):
                return Found(_traced(layers, finished[0]), tried)

            with self.ledger.hide_entries(blocked):
                available_counts = self.worlds.counts[blocked]
            points = self.judge.interpreter.points(blocked)
            states = np.hstack([self.worlds.counts[blocked], available_counts, points])
            fresh = {}
            for each, state in zip(blocked.tolist(), map(np.ndarray.tobytes, states), strict=True):
                story = (
                    stories[each]
                    if lean and layers and machines.subtasks[each] == before[each]
                    else (state, ())
                )
                if story not in seen and len(story[1]) < MAX_LEAN:
                    seen.add(story)
                    fresh[each] = story
            if not fresh:
                return Found(None, tried)

            options = [(row, *craft) for row in fresh for craft in self._list_repairs(row)]
            if not options:
                return Found(None, tried)
            if (tried := tried + len(options)) >= MAX_STATES:
                return Found(None, MAX_STATES)
            stories = [(fresh[row][0], tuple(sorted((*fresh[row][1], k)))) for row, k, _ in options]
            parents, _, goals = map(np.array, zip(*options, strict=True))
            layers.append((parents, machines.subtasks[parents], goals))
            rows = self._load(self.judge.arrays(), parents)
            with self.ledger.hide_entries(rows):
                rows = rows[self.worlds.distance(rows, goals) > 0]
                self.worlds.fulfil(rows, goals)

    def _list_repairs(self, row: int) -> list[tuple[int, list[int]]]:
        """Return the index and the goal of each craft that the rules allow in a blocked `row`."""
        goal = self.machines.goal[row].tolist()
        count = create_counter(self.condition_table, self.worlds.counts[row])
        crafts = self.domain.crafts(tuple(self.worlds.here(np.array([row]))[0].tolist()))
        return [
            (index, self.domain.goal(subtask))
            for index, subtask in enumerate(crafts)
            if is_repair(self.condition_table, subtask.craft, goal, count)
        ]

    def _load(self, states: States, chosen: Rows) -> Rows:
        for name, array in self.judge.arrays().items():
            array[: len(chosen)] = states[name][chosen]
        return np.arange(len(chosen))

    def _carry_on(self, rows: Rows) -> tuple[Rows, Rows]:
        """Does the programs' own subtasks. Gives the rows that get blocked, and those that end."""
        goals, blocked = self.machines.goal, [rows[:0]]
        for _ in range(MAX_RUN):
            away: Ints = compute_goal_distances(self.worlds, self.condition_table, rows, goals)
            blocked.append(rows[away < 0])
            rows = rows[away >= 0]
            fair = goals[rows, 0] == ACHIEVE  # as in any generated episode, no path may matter
            fair[~fair] = self.worlds.fulfil(rows[~fair], goals)
            rows = rows[fair]
            self.ledger.record_subtasks(rows, goals)
            events = self.judge.interpreter.advance(rows, self.worlds.counts)
            finished, rows = rows[events == Event.DONE], rows[events == Event.SUBTASK]
            if len(finished) or not len(rows):
                break
        return np.concatenate(blocked), finished


def _is_lean(lifters: dict[bytes, list[Spent]], start: bytes, spent: Spent) -> bool:
    """Whether no part of these repairs has lifted the same block. If so, notes that they do."""
    lean = not any(Counter(other) < Counter(spent) for other in lifters[start])
    lifters[start] += [spent] * lean
    return lean


def _traced(layers: list[Layer], row: int) -> list[Step]:
    plan = []
    for parents, subtasks, goals in reversed(layers):
        plan.append(Step(int(subtasks[row]), goals[row].tolist()))
        row = parents[row]
    return plan[::-1]
