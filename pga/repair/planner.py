"""The planner: tries a subtask, and where a condition blocks it, picks another that clears that.

After Hoffmeister et al. (2024). It keeps only the chain of subtasks that wait on each other, and
checks that against the world afresh after every change.
"""

import math
from collections import Counter as Tally
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Bools, Rows
from pga.core.ledger import Ledger
from pga.core.protocols import Counter, FactPerceiver
from pga.core.streams import derive_key
from pga.core.vocabulary import ACHIEVE
from pga.execution.episodes import Repair
from pga.execution.repairing import is_repair
from pga.execution.runner import Runner
from pga.lang.conditions import Condition, Subject, Test, failing
from pga.repair.beliefs import Beliefs
from pga.repair.choosers import Attempt, Candidate, Chooser, Decision
from pga.repair.domain import Domain, Numbers, Subtask

# Of a repair in one state. Where any action can undo one, most repeats are the policy's slips.
STEADY_REPEATS, OTHER_REPEATS = 1, 8
RECENT_ACTIONS, SHOWN_ENDS = 12, 4


@dataclass(frozen=True)
class Planning:
    """Makes the planner for each batch of episodes."""

    domain: Domain
    chooser: Chooser
    counter: Counter
    fact_perceiver: FactPerceiver | None  # for a vocabulary with facts
    hide_effects: bool = False  # every craft is then a candidate for every condition
    patience: float = math.inf  # repairs within a subtask, after which it gives up

    def __call__(self, runner: Runner) -> BlockPlanner:
        return BlockPlanner(self, runner)


class Link(NamedTuple):
    candidate: Candidate
    before: int  # the count of its test's subject, when it was chosen
    signature: tuple[object, ...]


@dataclass
class PlannerState:
    """What the planner keeps for one episode."""

    subtask: int = 0  # the number of the program's own that the chain is for
    chain: list[Link] = field(default_factory=list)
    tried: Tally[tuple[object, ...]] = field(default_factory=Tally)  # its attempts, by signature
    attempts: list[Attempt] = field(default_factory=list)
    earlier: int = 0  # how many of those came before that subtask
    error: str = ""


class BlockPlanner:
    """Implements `Planner`."""

    def __init__(self, planning: Planning, runner: Runner) -> None:
        self.planning, self.runner = planning, runner
        self.machines = runner.agent_interpreter.machines
        self.goals = self.machines.goal.copy()
        self.repairs: list[list[Repair]] = [[] for _ in self.goals]
        self.threads = [PlannerState() for _ in self.goals]

    def look(self, rows: Rows, crafted: Bools) -> dict[int, str]:
        planning, worlds, stuck = self.planning, self.runner.worlds, {}
        heres = list(map(tuple, worlds.here(rows).tolist()))
        aims = [planning.domain.numbers_in(goal) for goal in self.machines.goal[rows].tolist()]
        senses = planning.counter, planning.fact_perceiver
        # A repair cannot use what the program has placed, so its needs are perceived without that.
        whole, available = (
            Beliefs(planning.domain, worlds, rows, senses, (aims, heres), ledger)
            for ledger in (Ledger(), self.runner.ledger)
        )
        for k, (row, own_doing) in enumerate(zip(rows.tolist(), crafted.tolist(), strict=True)):
            look = _Look(self, row, partial(whole.of, k), partial(available.of, k), heres[k])
            if goal := look.next_subtask(own_doing):
                self.goals[row] = planning.domain.goal(goal)
            else:
                stuck[row] = look.verdict
        return stuck


class _Look:
    """One episode at one moment."""

    def __init__(
        self,
        planner: BlockPlanner,
        row: int,
        count: Callable[[Subject], int],
        count_available: Callable[[Subject], int],
        here: Numbers,
    ) -> None:
        self.planner, self.row, self.count, self.here = planner, row, count, here
        self.count_available = count_available
        self.domain, self.thread = planner.planning.domain, planner.threads[row]
        self.chain = self.thread.chain
        self.dead: set[Subtask] = set()
        self.weighed = 0
        self.verdict = ""  # why it gives up

        self.goal = planner.machines.goal[row].tolist()
        self.own = None if self.goal[0] == ACHIEVE else self.domain.subtask(self.goal)
        condition_table = planner.runner.condition_table.conditions
        self.needs = self.domain.needs(self.own) if self.own else condition_table[self.goal[1]]

    def next_subtask(self, crafted: bool) -> Subtask | None:
        """The first in the chain that nothing blocks."""
        self.review(crafted)
        chain, dead_ends = self.chain, list[str]()
        while tests := failing(self.needs_at(len(chain)), count := self.get_counter(len(chain))):
            pursued = [link.candidate for link in chain]
            alive = (
                each for each in self.candidates(tests, pursued) if each.subtask not in self.dead
            )
            candidates = self.untried(alive)
            spent = len(self.thread.attempts) - self.thread.earlier
            if candidates and spent < self.planner.planning.patience:
                chosen = self.choose(candidates)
                chain.append(Link(chosen, count(chosen.test.subject), self.signature(chosen)))
                continue
            condition = " or ".join(map(str, tests))
            if not all(failing(test, self.count) for test in tests):
                condition += ", apart from what the program has placed"
            self.record(condition, "")
            self.thread.error = f"{self.blocked()} needs {condition}, which nothing can bring about"
            if not chain:
                cause = f" ({'; '.join(dead_ends[::-1][:SHOWN_ENDS])})" if dead_ends else ""
                self.verdict = f"could not bring about {condition}{cause}"
                return None
            dead_ends.append(f"{self.blocked()} needs {condition}")
            self.dead.add(chain.pop().candidate.subtask)
        self.verdict = "the condition seems true to the agent, but is not"
        return chain[-1].candidate.subtask if chain else self.own

    def review(self, crafted: bool) -> None:
        """Drops the repair that was just done, and those that are no longer called for."""
        thread, chain = self.thread, self.chain
        worlds = self.planner.runner.worlds
        # Where any action may be the one that does a repair, only its result shows that it is done.
        count = self.get_counter(len(chain) - 1)
        if chain and (crafted or not (worlds.steady or failing(chain[-1].candidate.test, count))):
            candidate, before, signature = chain.pop()
            worked = (count(candidate.test.subject) - before) * candidate.gap > 0
            thread.attempts.append(Attempt(candidate, worked))
            thread.tried[signature] += 1
        if thread.subtask != (current := self.planner.machines.subtasks[self.row]):
            thread.subtask, thread.earlier = current, len(thread.attempts)
            chain.clear()
        # What goes out of a partial view is still there, so a repair stands until it has worked.
        partial_view = worlds.spaces.partial
        for depth, link in enumerate(chain):
            test = link.candidate.test
            needs = test if partial_view else self.needs_at(depth)
            if test not in failing(needs, self.get_counter(depth)):
                del chain[depth:]

    @cached_property
    def state(self) -> tuple[int, ...]:
        """The point of the program, and the world as far as any count can tell."""
        (point,) = self.planner.runner.agent_interpreter.interpreter.points(
            np.array([self.row])
        ).tolist()
        return *point, *map(self.count, self.domain.vocabulary.quantities)

    def signature(self, candidate: Candidate) -> tuple[object, ...]:
        return self.state, *candidate.subtask.craft

    def get_counter(self, depth: int) -> Callable[[Subject], int]:
        """Return the counts that hold for the program's subtask (`depth` 0) or for a repair."""
        return self.count_available if depth else self.count

    def needs_at(self, depth: int) -> Condition:
        return self.domain.needs(self.chain[depth - 1].candidate.subtask) if depth else self.needs

    def blocked(self) -> str:
        if self.chain:
            return str(self.chain[-1].candidate.subtask)
        return self.planner.runner.condition_table.goal_text(self.goal)

    def candidates(self, tests: list[Test], pursued: list[Candidate]) -> Iterator[Candidate]:
        """Leaves out those that would close a cycle."""
        domain, hidden = self.domain, self.planner.planning.hide_effects
        waiting = [self.own, *(each.subtask for each in pursued)]
        for test in tests:
            if any(each.test.subject == test.subject for each in pursued):
                continue
            for gap in test.gaps(self.get_counter(len(pursued))(test.subject)):
                known = partial(domain.resolutions, test.subject, gap > 0)
                for subtask in (domain.crafts if hidden else known)(self.here):
                    if subtask not in waiting and (
                        hidden or self.is_useful(subtask, test, pursued)
                    ):
                        yield Candidate(subtask, test, gap)

    def is_useful(self, subtask: Subtask, test: Test, pursued: list[Candidate]) -> bool:
        """False if the rules forbid `subtask`, if the repair that it serves would undo it, or if it
        waits for the very `test` that it is to pass."""
        return (
            is_repair(self.planner.runner.condition_table, subtask.craft, self.goal, self.count)
            and not any(self.domain.reverses(subtask, each.subtask) for each in pursued[-1:])
            and test not in failing(self.domain.needs(subtask), self.count_available)
        )

    def untried(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Those that have been done least often in this very state. Doing one again is to go round
        a cycle, which is worth it once, as another way may branch off it."""
        times = {each: self.thread.tried[self.signature(each)] for each in candidates}
        most = STEADY_REPEATS if self.planner.runner.worlds.steady else OTHER_REPEATS
        fewest = min([most, *times.values()])
        return [each for each in times if times[each] == fewest]

    def cost(self, candidate: Candidate, pursued: list[Candidate]) -> float:
        """Adds up the cheapest way to each need, as if those ways did not affect each other."""
        self.weighed += 1
        hidden, cost = self.planner.planning.hide_effects, float(abs(candidate.gap))
        pursued = [*pursued, candidate]
        for need in self.domain.needs(candidate.subtask).parts:
            if tests := failing(need, self.count_available):
                ways = (self.cost(each, pursued) for each in self.candidates(tests, pursued))
                cost += 1 if hidden else min(ways, default=math.inf)
        return cost

    def choose(self, candidates: list[Candidate]) -> Candidate:
        chosen, note, self.weighed = candidates[0], "", 0
        if len(candidates) > 1:
            runner, row, thread = self.planner.runner, self.row, self.thread
            decision = Decision(
                self.blocked(),
                candidates,
                partial(self.cost, pursued=[link.candidate for link in self.chain]),
                thread.attempts,
                thread.error,
                runner.episodes[row].program.lines,
                int(self.planner.machines.line[row]),
                lambda: runner.issued_by(row)[:-1],
                lambda: runner.actions_of(row, RECENT_ACTIONS),
                runner.episodes[row].id,
                derive_key(int(runner.streams[row]), len(self.planner.repairs[row])),
            )
            chosen, note = candidates[self.planner.planning.chooser.choose(decision)], decision.note
        self.record(str(chosen.test), str(chosen.subtask), max(self.weighed, len(candidates)), note)
        return chosen

    def record(self, condition: str, chosen: str, weighed: int = 0, note: str = "") -> None:
        step = len(self.planner.runner.actions)
        repair = Repair(step, self.blocked(), condition, chosen, weighed, note)
        self.planner.repairs[self.row].append(repair)
