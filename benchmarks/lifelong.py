"""A stream of tasks in English, with and without guidance and a library.

python -m benchmarks.lifelong [--plot FILE]
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import yaml
from matplotlib.figure import Figure
from tabulate import tabulate

import pga
from pga.agent.assistant import Assistant, InstructionContext, Lesson
from pga.english.guidance import decline_guidance
from pga.english.library import Behaviour, BehaviourLibrary, link_program
from pga.english.words import Words, join_words
from pga.evaluation.repairable import find_repairable_episodes
from pga.execution.episodes import Episode
from pga.execution.trace import Replay
from pga.utils.files import DATA

SUITE = yaml.safe_load((DATA / "programs/english/lifelong.yaml").read_text(encoding="utf-8"))


class Task(NamedTuple):
    kind: str
    instruction: str
    episode: Episode  # the program that it means, on a world where that can be done


class Score(NamedTuple):
    kind: str
    success: bool
    questions: int


class Rote(Assistant):
    """Stores the subtasks that an explanation issued on the world at hand, and not its program."""

    def keep(self, lesson: Lesson, context: InstructionContext) -> None:
        name, vocabulary = lesson.behaviour.name, context.environment.vocabulary
        program = link_program(lesson.call, name, vocabulary, context.known)
        issued = self.agent.run(program, context.world or {}, repair=True).issued
        if issued and lesson.behaviour.means:
            body = "".join(f"    {subtask}\n" for subtask in issued)
            source = f"# means: {join_words(lesson.phrase)}\ndef {name}():\n{body}"
            super().keep(Lesson(lesson.phrase, Behaviour.read(source, name), f"{name}()"), context)


def scripted_user(phrase: Words, trouble: str) -> str:
    for question, answer in SUITE["guidance"].items():
        if found := re.fullmatch(re.sub(r"\{(\w)}", r"(?P<\1>\\w+)", question), join_words(phrase)):
            return answer.format(**found.groupdict())
    return ""


def tasks(agent: pga.Agent, part: str, seed: int) -> Iterator[Task]:
    for kind, instruction, meant in SUITE[part]:
        program = pga.parse(SUITE["procedures"] + meant.replace("; ", "\n"), instruction)
        yield Task(kind, instruction, find_repairable_episodes(agent.environment, program)[seed])


def attempt(assistant: Assistant, task: Task) -> Score:
    """Success is a run whose very actions complete the program that was meant, under the judge."""
    asked = len(assistant.questions)
    try:
        result = assistant.do(task.instruction, task.episode.world)
        *_, last = Replay(assistant.agent.environment, task.episode, result.actions, [], [])
        success = bool(last.result and last.result.completed and last.step == len(result.actions))
    except pga.PgaError:
        success = False
    return Score(task.kind, success, len(assistant.questions) - asked)


def live(seed: int, count: int | None = None) -> dict[str, tuple[list[Score], ...]]:
    """For each kind of memory: the learning tasks, then the held-out ones with and without help."""
    agent, scores = pga.load_agent("mining"), {}
    learning, held_out = (
        list(islice(tasks(agent, part, seed), count)) for part in ("learning", "held out")
    )
    with tempfile.TemporaryDirectory() as directory:
        assistants = {
            "library": Assistant(
                agent, BehaviourLibrary(Path(directory, "library")), scripted_user, seed=seed
            ),
            "stored sequences": Rote(
                agent, BehaviourLibrary(Path(directory, "rote")), scripted_user, seed=seed
            ),
            "no memory": Assistant(agent, None, scripted_user, seed=seed),
            "never any guidance": Assistant(agent, seed=seed),
        }
        for name, assistant in assistants.items():
            frozen = replace(assistant, frozen=True)
            phases = (
                (assistant, learning),
                (frozen, held_out),
                (replace(frozen, guide=decline_guidance), held_out),
            )
            scores[name] = tuple([attempt(who, task) for task in work] for who, work in phases)
    return scores


def tables(runs: list[dict[str, tuple[list[Score], ...]]]) -> str:
    rows: list[dict[str, Any]] = []
    for name in runs[0]:
        learning, helped, alone = (
            [s for run in runs for s in run[name][phase]] for phase in range(3)
        )
        kinds = dict.fromkeys(score.kind for score in helped)
        rows.append(
            {"memory": name}
            | {
                title: _percent(each)
                for title, each in (
                    ("learning", learning),
                    ("held out", helped),
                    ("held out, unaided", alone),
                )
            }
            | {kind: _percent([s for s in helped if s.kind == kind]) for kind in kinds}
            | {
                f"questions, {half} half": sum(s.questions for s in each) / len(runs)
                for half, each in (("first", learning), ("second", helped))
            }
        )
    return tabulate(rows, "keys", "github", floatfmt=".1f")


def plot(runs: list[dict[str, tuple[list[Score], ...]]], path: Path) -> None:
    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for name in ("no memory", "stored sequences", "library"):
        streams = zip(*([*run[name][0], *run[name][1]] for run in runs), strict=True)
        axes.plot(
            list(accumulate((fmean(s.questions for s in each) for each in streams), initial=0)),
            label=name,
        )
    axes.axvline(len(runs[0]["library"][0]), color="grey", linestyle=":", label="library frozen")
    axes.set(xlabel="tasks", ylabel="questions so far")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=130)


def _percent(scores: list[Score]) -> float:
    return 100 * fmean(score.success for score in scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, default=3, choices=range(1, 11), help="worlds for each task"
    )
    parser.add_argument("--plot", type=Path, help="where to draw the questions over time")
    options = parser.parse_args()
    results = [live(seed) for seed in range(options.seeds)]
    print(tables(results))
    if options.plot:
        plot(results, options.plot)
