"""Reads runs, and the evaluations of their agents, from directories."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from typing import Any

from pga.runs.config import migrate_config
from pga.runs.directories import RunDirectory, find_runs
from pga.runs.identity import get_identity_settings
from pga.runs.sweeps import PLAN, read_plan
from pga.utils.errors import PgaError
from pga.utils.files import read_json, read_text
from pga.utils.outputs import is_staged
lazy from pga.runs.checkpoints import load_checkpoint


@dataclass
class Run:
    settings: dict[str, Any]  # under dotted keys, without the seed
    seed: Any
    state: str
    fingerprint: str | None = None  # of the weights, once it has finished
    inputs: dict[str, Any] = field(default_factory=dict)  # as far as they were recorded
    scores: dict[str, float] = field(default_factory=dict)  # such as "test completion"
    curve: list[dict[str, float]] = field(default_factory=list)
    results: dict[str, Path] = field(default_factory=dict)  # each suite's episodes.jsonl

    @staticmethod
    def of(config: dict[str, Any], state: str, record: dict[str, Any]) -> Run:
        """`record` is a run's status, or a summary's description of the agent."""
        settings = get_identity_settings(migrate_config(config))
        seed = settings.pop("seed", None)
        return Run(settings, seed, state, record.get("fingerprint"), record.get("inputs", {}))

    def is_copy_of(self, other: Run) -> bool:
        """Equal weights are not enough: runs that differ in `valid=` alone have them too."""
        common = self.inputs.keys() & other.inputs.keys()
        return (
            self.fingerprint is not None
            and (self.fingerprint, self.seed, self.settings)
            == (other.fingerprint, other.seed, other.settings)
            and all(self.inputs[name] == other.inputs[name] for name in common)
        )

    def score(self, suite: str, summary: dict[str, Any]) -> None:
        self.scores[f"{suite} completion"] = summary["completion_rate"]
        if summary["path_ratio"] is not None:
            self.scores[f"{suite} path ratio"] = summary["path_ratio"]


def read_runs(directories: Sequence[Path]) -> tuple[list[Run], dict[Path, int]]:
    """The runs, and the directory and seed of each job that a sweep planned but never started."""
    for directory in directories:
        if not directory.is_dir():
            raise PgaError(f"{directory}: no such directory")
    runs: list[Run] = []

    def register_run(new: Run) -> Run:
        if not (known := next(filter(new.is_copy_of, runs), None)):
            runs.append(new)
        return known or new

    for found in {
        run.path.resolve(): run for each in directories for run in find_runs(each)
    }.values():
        register_run(_read_run(found))

    evaluations = list(_evaluations(directories))
    namesakes = Counter(
        name for name, _ in {(name, summary["suite"]) for name, summary, _ in evaluations}
    )
    origins: dict[str, str] = {}
    for name, summary, directory in evaluations:
        agent = summary["agent"]
        run = register_run(Run.of(agent["config"], "finished", agent))
        origin = ", ".join([*summary.get("files", ()), f"{summary['episodes']:,} episodes"])
        origin = origins.setdefault(summary["suite"], origin)
        suite = f"{name} #{summary['suite']} ({origin})" if namesakes[name] > 1 else name
        run.score(suite, summary)
        run.results[suite] = directory / "episodes.jsonl"

    plans = (plan.parent for directory in directories for plan in directory.rglob(PLAN))
    jobs = {sweep / name: seed for sweep in plans for name, seed in read_plan(sweep).items()}
    unstarted = {job: seed for job, seed in jobs.items() if not RunDirectory(job).status.exists()}
    if not runs:
        raise PgaError(f"found no runs or evaluations in {', '.join(map(str, directories))}")
    return runs, unstarted


def _evaluations(directories: Sequence[Path]) -> Iterator[tuple[str, dict[str, Any], Path]]:
    """The name, summary and directory of each evaluation of a finished agent, the latest last."""
    paths = {
        path.resolve() for directory in directories for path in directory.rglob("summary.json")
    }
    for path in sorted(filterfalse(is_staged, paths), key=lambda each: each.stat().st_mtime_ns):
        content = read_json(path)
        for suite, summary in content.items() if isinstance(content, dict) else ():
            agent = summary.get("agent") if isinstance(summary, dict) else None
            if agent and agent["steps"] >= agent["config"]["total_steps"]:
                # Plain "valid" is the run's own last validation, which may be on other programs.
                variant = _variant(summary) or " (evaluated)" * (suite == "valid")
                yield suite + variant, summary, path.parent


def _read_run(directory: RunDirectory) -> Run:
    status = directory.read_status()
    if "inputs" not in status and (path := directory.latest_save()):
        with suppress(PgaError):  # an unfinished run, or one from before 0.5.0, has them only here
            status["inputs"] = load_checkpoint(path)["inputs"]
    run = Run.of(
        directory.read_config(),
        "unfinished" if status["state"] in ("running", "interrupted") else status["state"],
        status,
    )
    if run.state == "finished":
        run.score("valid", status)
        points = csv.DictReader(read_text(directory.curve, 100_000_000).splitlines())
        run.curve = [
            {key: float(value or "nan") for key, value in point.items()} for point in points
        ]
    return run


def _variant(summary: dict[str, Any]) -> str:
    """Sets apart an evaluation that was not made in the usual way, so that the two never mix."""
    usual = {
        "env": summary["agent"]["config"]["env"],
        "generator": summary["agent"]["config"].get("generator", {}),
        "policy": "learned",
        "perception": "none" if summary["perception"] == "none" else "learned",
        "perception_noise": 0,
        "greedy": False,
        "seed": 0,
        "repair": None,
        "disturbances": 0,
    }
    unusual = [
        f"{key}={summary[key]}" for key, value in usual.items() if summary.get(key, value) != value
    ]
    if summary.get("repair") and "repair_rules" not in summary:
        unusual.append("repair rules of 0.4.0")
    return f" ({', '.join(unusual)})" if unusual else ""
