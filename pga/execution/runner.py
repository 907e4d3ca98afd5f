"""The agent loop: runs episodes to their ends, in step with the judge."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from pga.core.arrays import Array, Ints, Keys, Rows, allocate_integers
from pga.core.ledger import Ledger
from pga.core.outcomes import Effect, Outcome
from pga.core.protocols import Controller, Perceiver
from pga.core.streams import derive_key, draw_keys, draw_uniform
from pga.core.world import Environment, Solved
from pga.execution.agent_interpreter import AgentInterpreter
from pga.execution.episodes import Disturbance, Episode, Result
from pga.execution.judge import Judge
from pga.execution.reasons import explain_giving_up, explain_outcome
from pga.execution.repairing import Planner, RepairingJudge
from pga.lang.condition_table import ConditionTable
from pga.lang.interpreter import BytecodeTable
from pga.lang.program import Program


@runtime_checkable
class ControllerFactory(Protocol):
    """Stands in for a `Controller` that has memory, and so needs one for each batch."""

    def start(self, programs: Sequence[Program], numbers: Ints, done: Ints) -> Controller:
        """Episode i runs `programs[numbers[i]]`. `done[i]` will count the subtasks it has done,
        repairs and disturbances included."""


class Disturber(Protocol):
    def keys(self, rows: Rows, streams: Keys, step: int) -> Iterable[tuple[int, int]]:
        """The rows to disturb after this step, each with a key. `streams` are theirs."""


class RandomDisturber(NamedTuple):
    rate: float

    def keys(self, rows: Rows, streams: Keys, step: int) -> Iterable[tuple[int, int]]:
        keys = draw_keys(draw_keys(streams, 0), step)
        struck = draw_uniform(keys, 0) < self.rate
        return zip(rows[struck].tolist(), (keys[struck] >> np.uint64(32)).tolist(), strict=True)


PlannerFactory = Callable[["Runner"], Planner]


class Runner:
    """One batch of episodes. Call `run`, or `start` and then `step` while rows are `running`."""

    def __init__(
        self,
        environment: Environment,
        episodes: Sequence[Episode],
        controller: Controller | ControllerFactory,
        perceiver: Perceiver,
        seed: int = 0,
        perception_noise: float = 0,
        planner: PlannerFactory | None = None,
        disturber: Disturber | None = None,
    ) -> None:
        """With a `planner`, the judge allows repairs."""
        self.episodes = episodes
        self.vocabulary = environment.vocabulary
        self.worlds = environment.load([episode.world for episode in episodes])
        programs = list(dict.fromkeys(episode.program for episode in episodes))
        numbers = {program: number for number, program in enumerate(programs)}
        library, self.condition_table = (
            BytecodeTable.of(programs, bool(planner)),
            ConditionTable(programs),
        )
        self.streams = np.array(
            [derive_key("actions", seed, episode.id) for episode in episodes], np.uint64
        )
        self.agent_interpreter = AgentInterpreter(
            self.worlds, library, perceiver, perception_noise, self.streams
        )
        self.judge = (
            RepairingJudge(
                self.worlds, library, self.condition_table, self.agent_interpreter.agrees
            )
            if planner
            else Judge(self.worlds, library, self.agent_interpreter.agrees)
        )
        self.ledger = self.judge.ledger if isinstance(self.judge, RepairingJudge) else Ledger()
        self.agent_interpreter.interpreter.condition_table = self.judge.interpreter.condition_table
        self.running = np.arange(len(episodes))
        self.actions: list[tuple[Rows, Ints]] = []
        self.disturbances: list[list[Disturbance]] = [[] for _ in episodes]
        self._programs = np.array([numbers[episode.program] for episode in episodes])
        self._disturber = disturber
        self._given_up: dict[int, str] = {}

        # Controllers keep plans and memories until this count rises.
        self._changes = allocate_integers(len(episodes))
        changes = self._changes if planner or disturber else self.judge.scores.subtasks
        self.controller = (
            controller.start(programs, self._programs, changes)
            if isinstance(controller, ControllerFactory)
            else controller
        )
        self.planner = planner(self) if planner else None

    def run(self) -> list[Result]:
        self.start()
        while len(self.running):
            self.step()
        return self.results()

    def start(self) -> None:
        rows = self.running
        self.agent_interpreter.interpreter.start(rows, self._programs)
        self.judge.start(rows, self._programs)
        self.judge.next_subtask(rows)
        self._changes += 1
        self._plan(rows, rows[:0])
        self.running = self.judge.running(rows)

    def step(self) -> None:
        rows, goals = (
            self.running,
            self.planner.goals if self.planner else self.agent_interpreter.machines.goal,
        )
        noise = draw_uniform(self.streams[rows], len(self.actions))
        repairing = (goals[rows] != self.agent_interpreter.machines.goal[rows]).any(axis=1)
        with self.ledger.hide_entries(rows[repairing]):  # or it would fetch what it has placed
            actions = self.controller.act(self.worlds, rows, goals, noise)
        self.actions.append((rows, actions))
        effects = self.judge.step(rows, actions)
        self.judge.next_subtask(rows[effects == Effect.DONE.value])
        if self.planner or self._disturber:
            crafted = rows[effects != Effect.NONE.value]
            changed = np.union1d(crafted, self._disturb(self.judge.running(rows)))
            self._changes[changed] += 1
            self._plan(changed if self.worlds.steady else rows, crafted)
        self.running = self.judge.running(rows)

    def _disturb(self, rows: Rows) -> Rows:
        """Gives the rows in which something happened."""
        step, struck = len(self.actions), []
        for row, key in (
            self._disturber.keys(rows, self.streams[rows], step) if self._disturber else ()
        ):
            if what := self.worlds.disturb(row, key):
                self.disturbances[row].append(Disturbance(step, key, what))
                struck.append(row)
        rows = np.array(struck, np.int64)
        if isinstance(self.judge, RepairingJudge):
            granted = rows[self.judge.granted(rows)]
            self.judge.scores.subtasks[granted] += 1
            self.judge.next_subtask(granted)
        return rows

    def _plan(self, rows: Rows, crafted: Rows) -> None:
        if self.planner and len(rows := self.judge.running(rows)):
            stuck = self.planner.look(rows, np.isin(rows, crafted))
            self._given_up |= stuck
            self.judge.scores.outcome[list(stuck)] = Outcome.BLOCKED

    def results(self) -> list[Result]:
        vocabulary, scores = self.vocabulary, self.judge.scores
        goal_text = cache(self.condition_table.goal_text)
        actions = self._by_episode(
            self.actions, lambda all_: np.array(vocabulary.actions, object)[all_].tolist()
        )
        issued = self._by_episode(
            self.agent_interpreter.issued,
            lambda all_: [goal_text(tuple(goal)) for goal in all_.tolist()],
        )
        judge, results, solved = self.judge, [], isinstance(self.worlds, Solved)
        for row, episode in enumerate(self.episodes):
            outcome, why = Outcome(scores.outcome[row]), ""
            if row in self._given_up:
                why = explain_giving_up(judge, row, self.condition_table, self._given_up[row])
            elif outcome != Outcome.COMPLETED:
                last_action = "".join(actions[row][-1:])
                why = explain_outcome(
                    judge, row, vocabulary, self.agent_interpreter.machines, last_action
                )
            repairs, extra, plain = None, 0, solved and not self.disturbances[row]
            if self.planner and isinstance(judge, RepairingJudge):
                repairs, extra = self.planner.repairs[row], int(judge.extra[row])
                plain = plain and not judge.was_blocked[row]
            results.append(
                Result(
                    episode,
                    outcome.label,
                    why,
                    actions[row],
                    issued[row],
                    int(scores.subtasks[row]),
                    int(scores.shortest[row]) if plain else None,
                    self.agent_interpreter.misread[row],
                    repairs,
                    extra,
                    self.disturbances[row],
                )
            )
        return results

    def issued_by(self, row: int) -> list[str]:
        """One episode's subtasks so far."""
        issued = (goals[rows == row].tolist() for rows, goals in self.agent_interpreter.issued)
        return [self.condition_table.goal_text(goal) for goals in issued for goal in goals]

    def actions_of(self, row: int, last: int) -> list[str]:
        taken = (actions[rows == row].item() for rows, actions in self.actions[-last:])
        return [self.vocabulary.actions[action] for action in taken]

    def answers(self) -> Counter[tuple[str, bool]]:
        """How many queries of each kind were answered rightly, and how many wrongly."""
        answers: Counter[tuple[str, bool]] = Counter()
        for (quantity, source, right), count in self.agent_interpreter.answers.items():
            answers[self.vocabulary.query_kind(quantity, source), right] += count
        return answers

    def _by_episode(
        self, log: list[tuple[Rows, Ints]], names: Callable[[Array], list[str]]
    ) -> list[list[str]]:
        """Regroups a record that was kept step by step."""
        if not log:
            return [[] for _ in self.episodes]
        rows, values = map(np.concatenate, zip(*log, strict=True))
        named = names(values[np.argsort(rows, kind="stable")])
        ends = np.cumsum(np.bincount(rows, minlength=len(self.episodes))).tolist()
        return [named[start:end] for start, end in zip([0, *ends], ends, strict=False)]
