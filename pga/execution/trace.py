"""Replays a result through the judge, to show what happened at each step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Keys, Rows
from pga.core.vocabulary import ACHIEVE, Vocabulary
from pga.core.world import Environment, Worlds
from pga.execution.episodes import Disturbance, Episode, Repair, Result
from pga.execution.references import Oracle
from pga.execution.runner import Runner
from pga.lang.interpreter import Event
from pga.utils.errors import PgaError


class QueryRecord(NamedTuple):
    line: int
    text: str
    perceived: bool
    true: bool


@dataclass(frozen=True)
class ReplayFrame:
    """An episode after some action. `worlds` is live: it moves on with the next moment."""

    step: int
    action: str  # "" at the start
    questions: list[QueryRecord]  # asked since that action
    line: int
    goal: Ints | None  # the agent's subtask at hand, unless that is `achieve`
    subtask: str  # as text; "" if there is none
    events: list[Disturbance | Repair]  # since that action
    issued: int  # how many subtasks the agent has had
    worlds: Worlds
    result: Result | None  # at the last moment


@dataclass
class Replay:
    """Serves as every module of an agent, which does, misreads and decides what was recorded."""

    environment: Environment
    episode: Episode
    actions: list[str]
    misread: list[int]
    decisions: list[Repair] | None = None  # None unless it ran with repair
    disturbances: Sequence[Disturbance] = ()
    gave_up: str = ""  # why, if it did
    recorded_outcome: str | None = None  # in a stored result, which older rules may have judged

    @classmethod
    def of(cls, environment: Environment, result: Result) -> Replay:
        gave_up = result.reason if result.outcome == "blocked" else ""
        record = result.actions, result.misread, result.repairs, result.disturbances
        return cls(environment, result.episode, *record, gave_up)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.environment.vocabulary

    def __iter__(self) -> Iterator[ReplayFrame]:
        planner = None if self.decisions is None else lambda _: self
        runner = self.runner = Runner(
            self.environment, [self.episode], self, self, planner=planner, disturber=self
        )
        machines = runner.agent_interpreter.machines
        self.goals, self.repairs = machines.goal, [self.decisions or []]
        self._questions: list[QueryRecord] = []
        self._misread, self._step, shown = set(self.misread), 0, 0
        self._events = defaultdict[int, list[Disturbance | Repair]](list)
        for event in chain[Disturbance | Repair](self.disturbances, self.repairs[0]):
            self._events[event.step].append(event)
        runner.start()
        while True:
            at_subtask = machines.subtasks[0] and machines.event[0] == Event.SUBTASK
            goal = machines.goal[0].copy()
            yield ReplayFrame(
                step=self._step,
                action=self.actions[self._step - 1] if self._step else "",
                questions=self._questions[shown:],
                line=int(machines.line[0]),
                goal=goal if at_subtask and goal[0] != ACHIEVE else None,
                subtask=runner.condition_table.goal_text(goal.tolist()) if at_subtask else "",
                events=self._events[self._step],
                issued=int(machines.subtasks[0]),
                worlds=runner.worlds,
                result=None if len(runner.running) else self._get_result(),
            )
            if not len(runner.running):
                return
            shown = len(self._questions)
            runner.step()

    def describe_disagreement(self, result: Result) -> str:
        """Return a sentence if `result`, the end of this replay, is not the recorded outcome."""
        if self.recorded_outcome in (None, result.outcome):
            return ""
        return (
            f"It was recorded as {self.recorded_outcome} after {len(self.actions)} steps, but the "
            f"current rules judge it {result.outcome} at step {len(result.actions)}."
        )

    def _get_result(self) -> Result:
        (result,) = self.runner.results()
        gave_up = self.gave_up and result.outcome == "blocked" and self.decisions is not None
        return replace(result, reason=self.gave_up) if gave_up else result

    def keys(self, rows: Rows, streams: Keys, step: int) -> list[tuple[int, int]]:
        events = self._events[step] if len(rows) else ()
        return [(0, each.key) for each in events if isinstance(each, Disturbance)]

    def look(self, rows: Rows, crafted: Bools) -> dict[int, str]:
        return {0: self.gave_up} if self.gave_up and self._step == len(self.actions) else {}

    def act(self, worlds: Worlds, rows: Rows, goals: Ints, noise: Array) -> Ints:
        if self._step == len(self.actions):
            raise PgaError(f"{self.episode.origin}: the actions stop before the episode ends")
        self._step += 1
        return np.array([self.vocabulary.actions.index(self.actions[self._step - 1])])

    def answer(self, worlds: Worlds, rows: Rows, queries: Ints) -> Bools:
        true = bool(Oracle().answer(worlds, rows, queries)[0])
        perceived = true != (len(self._questions) in self._misread)
        line, text = (
            self.runner.agent_interpreter.machines.line[0],
            self.vocabulary.query_text(queries[0].tolist()),
        )
        self._questions.append(QueryRecord(int(line), text, perceived, true))
        return np.array([perceived])


def format_trace(replay: Replay) -> Iterator[str]:
    """The episode as text: every query, subtask and action, and the map at each subtask."""
    yield f"episode {replay.episode.id!r}"
    yield from (
        f"{number:4}  {line}" for number, line in enumerate(replay.episode.program.lines, 1)
    )
    issued = 0
    for moment in replay:
        if moment.action:
            yield f"step {moment.step}: {moment.action}"
        for line, text, perceived, true in moment.questions:
            flag = "" if perceived == true else "  <- misperceived"
            yield f"line {line}: {text}? perceived {perceived}, truly {true}{flag}"
        if begins := bool(moment.subtask) and moment.issued > issued:
            issued = moment.issued
            yield f"line {moment.line}: subtask {issued}, {moment.subtask}"
        yield from map(str, moment.events)
        if begins or moment.events or moment.result:
            yield from (f"    {row}" for row in moment.worlds.describe(0).splitlines())
        if moment.result:
            note = replay.describe_disagreement(moment.result)
            yield f"{moment.result.verdict}{'. ' * bool(note)}{note}"
