"""Runs whose identities differ only in the seed form a group, with a mean and a t interval."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from pga.core.arrays import Array
from pga.reports.runs import Run
from pga.runs.identity import NAMED_INPUTS
from pga.runs.presets import read_agent_presets
from pga.utils.settings import flatten_settings

RISE = 0.005  # in completion; about what sampling alone moves the mean of a few seeds by


class Estimate(NamedTuple):
    mean: float
    radius: float | None  # of the 95% t interval; a bootstrap over 3 seeds would cover only 75%

    @staticmethod
    def of(values: Sequence[float]) -> Estimate:
        count = len(values)
        radius = (
            float(stdtrit(count - 1, 0.975)) * stdev(values) / count**0.5 if count > 1 else None
        )
        return Estimate(fmean(values), radius)


@dataclass(frozen=True)
class Group:
    label: str
    runs: list[Run]
    seeds: list[Any]  # that any group has or was to have

    def scores(self, measure: str) -> dict[Any, float]:
        """By seed. A seed that was run twice counts once, since it is no new sample."""
        return {run.seed: run.scores[measure] for run in self.runs if measure in run.scores}

    def mean_curve(self, key: str) -> Array:
        """`[validations, 2]`: `key`, which is steps or seconds, and completion."""
        steps = [curve[:, 0] for curve in self.curves("steps")]
        shared = min(steps, key=len)  # seeds may differ in `validations`
        pairs = zip(steps, self.curves(key), strict=True)
        columns = [[np.interp(shared, own, column) for column in curve.T] for own, curve in pairs]
        return np.mean(columns, axis=0).T

    def curves(self, key: str) -> list[Array]:
        """The same for each seed."""
        by_seed = {run.seed: run.curve for run in self.runs if run.curve}
        return [
            np.array([(point[key], point["completion_rate"]) for point in curve])
            for curve in by_seed.values()
        ]

    @property
    def unconverged(self) -> bool:
        """Whether the mean curve still rose over the last quarter of the steps."""
        if not self.curves("steps"):
            return False
        steps, completion = self.mean_curve("steps").T
        return bool(completion[-1] - np.interp(0.75 * steps[-1], steps, completion) > RISE)

    def gaps(self, measure: str) -> str:
        """Names every seed without a score, and says why."""
        states = {
            run.seed: "not evaluated" if run.state == "finished" else run.state for run in self.runs
        }
        completion = self.scores(measure.replace(" path ratio", " completion"))
        states |= dict.fromkeys(completion, "has none")
        absent = (seed for seed in self.seeds if seed not in self.scores(measure))
        notes = [f"seed {seed} {states.get(seed, 'missing')}" for seed in absent]
        repeats = Counter(run.seed for run in self.runs if measure in run.scores)
        notes += [f"seed {seed} ran {n} times (last shown)" for seed, n in repeats.items() if n > 1]
        return ", ".join(notes)


def group_runs(runs: Sequence[Run], unstarted: dict[Path, int]) -> tuple[list[Group], list[str]]:
    """Also gives the names of the jobs that never started."""
    shown = [_shown(settings) for settings in _unify_input_names(runs)]
    keys = sorted(
        {key for settings in shown for key in settings if not key.startswith("practice.")}
        - {"practice"}
    )
    differing = [key for key in keys if key == "label" or _tells_apart(key, shown)]
    differing.sort(key=lambda key: key != "label")
    by_settings: dict[str, list[Run]] = {}
    for run, settings in zip(runs, shown, strict=True):
        label = ", ".join(f"{key}={settings[key]}" for key in differing if key in settings)
        by_settings.setdefault(label, []).append(run)
    labelled: dict[str, list[Run]] = {}
    for label, members in by_settings.items():
        for run, details in zip(members, _list_differing_details(members), strict=True):
            labelled.setdefault(
                ", ".join(filter(None, [label, *details])) or "all runs", []
            ).append(run)
    seeds = sorted({run.seed for run in runs} | set(unstarted.values()), key=_natural)
    groups = [
        Group(label, sorted(labelled[label], key=lambda run: _natural(run.seed)), seeds)
        for label in sorted(labelled, key=_natural)
    ]
    return groups, [job.name for job in unstarted]


def list_measures(groups: Sequence[Group]) -> list[str]:
    names = {name: None for group in groups for run in group.runs for name in run.scores}
    return list(names) or ["valid completion"]


def _unify_input_names(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Return each run's settings, with one name for all inputs that have the same content."""
    unified = [dict(run.settings) for run in runs]
    for key, input_name in NAMED_INPUTS.items():
        names: dict[str, str] = {}
        for run, settings in zip(runs, unified, strict=True):
            if digest := run.inputs.get(input_name):
                settings[key] = names.setdefault(digest, settings[key])
    return unified


def _list_differing_details(runs: Sequence[Run]) -> list[list[str]]:
    """Return for each run its values of the inputs and practice options on which `runs` differ.

    These mostly follow from other settings, so they are shown only among otherwise equal runs.
    """
    practice_keys = {key for run in runs for key in run.settings if key.startswith("practice.")}
    details = [
        {
            name: f"{name} #{value[:8]}"
            if re.fullmatch("[0-9a-f]{16,}", str(value))
            else f"{name}={value}"
            for name, value in run.inputs.items()
        }
        | {
            key: f"{key}={run.settings.get(key)}"
            for key in practice_keys
            if "practice" not in run.settings
        }
        for run in runs
    ]
    names = sorted({name for each in details for name in each})
    differing = [
        name for name in names if len({each[name] for each in details if name in each}) > 1
    ]
    return [[each[name] for name in differing if name in each] for each in details]


def _tells_apart(key: str, runs: Sequence[dict[str, str]]) -> bool:
    """A difference that follows from `agent=` alone needs no label of its own."""
    if key.startswith(("generator.", "sampler.")):  # a run has only those that were given
        return len({run.get(key) for run in runs}) > 1
    own = set()
    for run in (each for each in runs if key in each):
        preset = _shown(flatten_settings(read_agent_presets().get(run["agent"], {})))
        if key == "agent" or key not in preset:
            own.add(run[key])
        elif run[key] != preset[key]:
            return len({each[key] for each in runs if key in each}) > 1
    return len(own) > 1


def _shown(settings: dict[str, Any]) -> dict[str, str]:
    """A job that failed its config check has 1e6 where the others have 1000000."""
    whole = {
        key: int(value)
        for key, value in settings.items()
        if isinstance(value, float) and value.is_integer()
    }
    shown = (settings | whole).items()
    return {key: str(value) for key, value in shown if (key, value) != ("label", None)}


def _natural(value: object) -> list[tuple[float, str]]:
    """Sorts width=64 before width=128."""
    parts = re.findall(r"(\d+(?:\.\d+)?(?:e-?\d+)?)|(\D+)", str(value))
    return [(float(number or 0), text) for number, text in parts]
