"""The planner beside no repair, one plan and full replanning, in worlds that change under them.

python -m benchmarks.disturbances [--split valid] [--rate 0.03]
"""

import argparse
import time
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any

from tabulate import tabulate

import pga
from pga.agent.repair import make_planning
from pga.core.arrays import Bools, Rows
from pga.core.world import Environment
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import generate_episodes, load_split, load_split_suites
from pga.execution.episodes import Repair, Result
from pga.execution.runner import Runner
from pga.execution.trace import Replay
from pga.repair.search import MAX_STATES, Found, Search, Step
from pga.runs.config import RepairConfig


class Searching:
    """A `Planner` that searches the true state for a plan of the whole program: once, or at every
    look that finds the subtask blocked."""

    def __init__(self, environment: Environment, once: bool, runner: Runner) -> None:
        self.runner, self.once = runner, once
        self.search = Search(environment, runner.judge)
        self.goals = runner.judge.goals.copy()
        self.repairs: list[list[Repair]] = [[] for _ in self.goals]
        self.plans: list[list[Step]] = [[] for _ in self.goals]

    def look(self, rows: Rows, crafted: Bools) -> dict[int, str]:
        runner, stuck = self.runner, {}
        blocked = runner.worlds.distance(rows, runner.judge.goals) < 0
        for row, own_doing, is_blocked in zip(rows.tolist(), crafted, blocked, strict=True):
            plan, subtask = self.plans[row], runner.agent_interpreter.machines.subtasks[row]
            if own_doing and plan and plan[0].goal == self.goals[row].tolist():
                del plan[0]
            if not runner.actions if self.once else is_blocked:
                found = self.search.run(row)
                plan[:] = found.plan or []
                self.repairs[row].append(Repair(len(runner.actions), "", "", "a plan", found.tried))
            elif not self.once:
                plan.clear()
            plan[:] = [step for step in plan if step.subtask >= subtask]
            due = bool(plan) and plan[0].subtask == subtask
            self.goals[row] = plan[0].goal if due else runner.agent_interpreter.machines.goal[row]
            if is_blocked and not due:
                stuck[row] = "no plan"
        return stuck


def stayed_solvable(environment: Environment, result: Result) -> bool:
    """False only if a disturbance turned a state that search can solve into one with no plan."""

    def search(step: int, struck: int) -> Found:
        replay = Replay.of(environment, result)
        replay.decisions, replay.gave_up, replay.disturbances = [], "", result.disturbances[:struck]
        next(islice(replay, step, None))
        return Search(environment, replay.runner.judge).run(0)

    for number, each in enumerate(() if result.completed else result.disturbances):
        plan, tried = search(each.step, number + 1)
        if plan is None and tried < MAX_STATES and search(each.step, number).plan is not None:
            return False
    return True


def compare(split: str, rate: float, count: int | None = None) -> list[dict[str, Any]]:
    """On the repair suite, and on two worlds of each program that need no repair at the start."""
    agent = pga.load_agent("mining")
    environment, perceiver = agent.environment, agent.perceiver()
    (blocked,) = load_split_suites(environment, f"{split}-repair").values()
    plain = generate_episodes(environment, load_split(environment, split)[:count], worlds_each=2)
    planners: dict[str, Any] = {
        "no repair": None,
        "plan once": partial(Searching, environment, True),
        "full replanning": partial(Searching, environment, False),
        "blocking conditions": make_planning(RepairConfig(repair=True), environment, perceiver),
    }
    run = partial(run_suite, environment, controller=agent.controller(), perceiver=perceiver)
    rows = []
    for name, planner in planners.items():
        run(plain[:2], planner=planner)  # loads the compiled code
        started = time.perf_counter()
        evaluation = run([*blocked[:count], *plain], planner=planner, disturbances=rate)
        results = evaluation.results
        seconds = time.perf_counter() - started
        fair = [result for result in results if stayed_solvable(environment, result)]
        rows.append(
            {
                "method": name,
                "episodes": len(results),
                "disturbances": sum(len(result.disturbances) for result in results),
                "stayed solvable": len(fair),
                "completed, % of those": 100 * fmean(result.completed for result in fair),
                "% of all": 100 * fmean(result.completed for result in results),
                "weighed per decision": evaluation.summary.get("repairs", {}).get("weighed"),
                "seconds": seconds,
            }
        )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--rate", type=float, default=0.03, help="disturbances for each action")
    options = parser.parse_args()
    print(tabulate(compare(options.split, options.rate), "keys", "github", floatfmt=".2f"))
