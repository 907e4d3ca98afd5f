"""Puts the judge's verdicts into words."""

import numpy as np

from pga.core.outcomes import Outcome
from pga.core.vocabulary import ACHIEVE, Vocabulary
from pga.execution.judge import Judge
from pga.execution.repairing import MAX_CRAFTS, RepairingJudge
from pga.lang.condition_table import ConditionTable
from pga.lang.interpreter import MAX_STATEMENTS, MAX_SUBTASKS, Event, Machines

_ENDLESS = {
    Event.IDLE_LOOP: "a pass of this 'while' loop issued no subtask",
    Event.TOO_MANY_SUBTASKS: f"the program issues more than {MAX_SUBTASKS:,} subtasks",
    Event.TOO_MANY_STATEMENTS: f"the program reaches more than {MAX_STATEMENTS:,} statements",
}


def explain_outcome(
    judge: Judge, row: int, vocabulary: Vocabulary, agent: Machines | None = None, action: str = ""
) -> str:
    """Why an episode failed, given the agent's own interpreter and last action, if any."""
    machines, scores = judge.interpreter.machines, judge.scores
    names = judge.interpreter.condition_table or vocabulary
    line, goal = f"line {machines.line[row]}", _next_step(machines, row, names)
    if judge.missions and (objection := judge.missions.objection(row, scores.outcome[row])):
        return f"{line}: {objection}"
    match scores.outcome[row]:
        case Outcome.BLOCKED:
            return f"{line}: {goal} is blocked: {vocabulary.blockers[~scores.distance[row]]}"
        case Outcome.WRONG_ACTION:
            repair = ", and which is no repair" * isinstance(judge, RepairingJudge)
            return f"{line}: {action} took effect, which {goal} did not ask for{repair}"
        case Outcome.TIMEOUT if isinstance(judge, RepairingJudge) and judge.too_many_crafts(row):
            return f"{line}: {goal} was not done within {MAX_CRAFTS:,} repairs"
        case Outcome.TIMEOUT:
            blocker = _find_blocker(judge, row, vocabulary)
            block = f", and is blocked: {blocker}" if blocker else ""
            return f"{line}: {goal} was not done within {scores.clock[row]} actions{block}"
        case Outcome.ENDLESS:
            return f"{line}: {_ENDLESS[Event(machines.event[row])]}"
        case Outcome.MISPERCEIVED if agent:
            own = _next_step(agent, row, names)
            return f"the agent went on to {own}, but the program to {goal}"
    return ""


def explain_giving_up(
    judge: Judge, row: int, condition_table: ConditionTable, planner_reason: str
) -> str:
    """Return what truly blocks the subtask in `row`, followed by `planner_reason`."""
    machines = judge.interpreter.machines
    subtask = f"line {machines.line[row]}: {_next_step(machines, row, condition_table)}"
    if judge.goals[row, 0] == ACHIEVE:
        return f"{subtask} is blocked: {planner_reason}"
    if blocker := _find_blocker(judge, row, condition_table.vocabulary):
        return f"{subtask} is blocked: {blocker}; {planner_reason}"
    return f"{subtask} is not blocked, but the agent gave up: {planner_reason}"


def _find_blocker(judge: Judge, row: int, vocabulary: Vocabulary) -> str | None:
    """A subtask can be blocked while it runs, given repairs or disturbances."""
    if judge.goals[row, 0] == ACHIEVE:
        return None
    distance = judge.worlds.distance(np.array([row]), judge.goals)[0]
    return vocabulary.blockers[~distance] if distance < 0 else None


def _next_step(machines: Machines, row: int, names: Vocabulary | ConditionTable) -> str:
    if machines.event[row] == Event.SUBTASK:
        return names.goal_text(machines.goal[row].tolist())
    return "the end" if machines.event[row] == Event.DONE else "an endless loop"
