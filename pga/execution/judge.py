"""The judge runs each program on the true state, apart from the agent, and gives the verdict."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Array, Bools, Ints, Rows, allocate_integers
from pga.core.outcomes import Effect, Outcome
from pga.core.world import Missions, Worlds
from pga.lang.interpreter import BytecodeTable, Event, Interpreter
from pga.utils.jit import compiled, inlined

# Given rows and the judge's events and goals, says for each whether the agent has the same next.
Agreement = Callable[[Rows, Ints, Ints], Bools]


class Scores(NamedTuple):
    """One entry for each episode, `[N]`."""

    outcome: Ints
    distance: Ints  # of the subtask at hand when it came up, or what blocks it
    clock: Ints  # actions spent on the subtask at hand
    steps: Ints
    shortest: Ints
    subtasks: Ints  # done


class Judge:
    def __init__(
        self, worlds: Worlds, library: BytecodeTable, agrees: Agreement | None = None
    ) -> None:
        """Without `agrees`, the agent is simply told each subtask."""
        count = len(worlds.counts)
        self.worlds = worlds
        self.interpreter = Interpreter(library, count)
        self.goals = self.interpreter.machines.goal
        self.scores = Scores(*(allocate_integers(count) for _ in Scores._fields))
        self.agrees = agrees
        self.missions = worlds if isinstance(worlds, Missions) else None

    def arrays(self) -> dict[str, Array]:
        """The whole state, with that of the worlds."""
        parts = {
            "worlds": self.worlds.arrays(),
            "machines": self.interpreter.machines._asdict(),
            "scores": self.scores._asdict(),
        }
        return {f"{part}.{name}": array for part in parts for name, array in parts[part].items()}

    def start(self, rows: Rows, programs: Ints) -> None:
        """Begins episodes on the worlds that are in `rows`. Follow it with `next_subtask`."""
        self.interpreter.start(rows, programs)
        _clear(self.scores, rows)

    def running(self, rows: Rows) -> Rows:
        return rows[self.scores.outcome[rows] == 0]

    def next_subtask(self, rows: Rows) -> None:
        """Brings up the next subtask that needs an action, or ends the episode."""
        going = self.running(rows) if self.missions else rows
        while len(going):
            going = self.bring_up(going)
        self._defer(rows)

    def bring_up(self, rows: Rows) -> Rows:
        """Brings up one subtask. Gives the rows where it was done at once."""
        events = self.interpreter.advance(rows, self.worlds.counts)
        agreed = self.agrees(rows, events, self.goals) if self.agrees else _ALWAYS
        rows = _kept(_rule_on_events, self.scores, rows, events, agreed)
        return _kept(_rule_on_distances, self.scores, rows, self._measure(rows))

    def step(self, rows: Rows, actions: Ints, undo_wrong: bool = False) -> Ints:
        """Takes one action and gives its `Effect`. Where that is DONE, call `next_subtask`.

        With `undo_wrong`, which is for training, a wrong craft is reported but changes nothing.
        """
        effects = self.worlds.step(rows, actions, self.goals, undo_wrong)
        self._rule(rows, effects, undo_wrong)
        return effects

    def _measure(self, rows: Rows) -> Ints:
        return self.worlds.distance(rows, self.goals)

    def _rule(self, rows: Rows, effects: Ints, undo_wrong: bool) -> None:
        _rule_on_effects(self.scores, rows, effects, self.worlds.patience, undo_wrong)
        self._defer(rows)

    def _defer(self, rows: Rows) -> None:
        if self.missions:
            self.scores.outcome[rows] = self.missions.overrule(rows, self.scores.outcome[rows])


_ALWAYS = np.ones(0, np.bool_)


def _kept(rule: Callable[..., int], scores: Scores, rows: Rows, *evidence: Array) -> Rows:
    """Applies a rule that moves the rows it keeps to the front and says how many they are."""
    rows = rows.copy()
    return rows[: rule(scores, rows, *evidence)]


@inlined
def clear_scores(scores: Scores, row: int) -> None:
    """Reset `row` for a new episode."""
    scores.outcome[row] = scores.steps[row] = scores.shortest[row] = scores.subtasks[row] = 0


@inlined
def judge_event(scores: Scores, row: int, event: int, agent_agrees: bool) -> bool:
    """Apply the interpreter's `event` to `row`. Return whether a subtask has come up."""
    if event > Event.DONE:
        scores.outcome[row] = Outcome.ENDLESS.value
    elif not agent_agrees:
        scores.outcome[row] = Outcome.MISPERCEIVED.value
    elif event == Event.DONE:
        scores.outcome[row] = Outcome.COMPLETED.value
    else:
        return True
    return False


@inlined
def judge_distance(scores: Scores, row: int, distance: int) -> None:
    """Start the subtask of `row`, which is blocked if `distance` < 0 and already done if 0."""
    scores.distance[row], scores.clock[row] = distance, 0
    if distance < 0:
        scores.outcome[row] = Outcome.BLOCKED.value
    elif distance > 0:
        scores.shortest[row] += distance
    else:
        scores.subtasks[row] += 1


@inlined
def judge_effect(scores: Scores, row: int, effect: int, timeout: int, undo_wrong: bool) -> None:
    """Count one action of `row`, and end the episode on a wrong craft or at `timeout` actions."""
    scores.steps[row] += 1
    scores.clock[row] += 1
    if effect == Effect.DONE:
        scores.subtasks[row] += 1
    elif effect == Effect.WRONG and not undo_wrong:
        scores.outcome[row] = Outcome.WRONG_ACTION.value
    elif scores.clock[row] >= timeout:
        scores.outcome[row] = Outcome.TIMEOUT.value


@compiled
def _clear(scores: Scores, rows: Rows) -> None:
    for row in rows:
        clear_scores(scores, row)


@compiled
def _rule_on_events(scores: Scores, rows: Rows, events: Ints, agreed: Bools) -> int:
    kept = 0
    for k, row in enumerate(rows):
        if judge_event(scores, row, events[k], len(agreed) == 0 or agreed[k]):
            rows[kept] = row
            kept += 1
    return kept


@compiled
def _rule_on_distances(scores: Scores, rows: Rows, distances: Ints) -> int:
    kept = 0
    for k, row in enumerate(rows):
        judge_distance(scores, row, distances[k])
        if distances[k] == 0:
            rows[kept] = row
            kept += 1
    return kept


@compiled
def _rule_on_effects(
    scores: Scores, rows: Rows, effects: Ints, timeouts: Ints, undo_wrong: bool
) -> None:
    for k, row in enumerate(rows):
        judge_effect(scores, row, effects[k], timeouts[row], undo_wrong)
