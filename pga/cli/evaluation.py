"""`pga eval`, and `python eval.py`."""

import os
import sys
from functools import partial
from pathlib import Path

from omegaconf import DictConfig

from pga.cli.hydra_app import get_job_directory, get_run_directory, get_values, run_app
from pga.cli.hydra_arguments import get_override, parse_arguments
from pga.cli.next_commands import format_tensorboard
from pga.cli.sweeping import Sweep
from pga.runs.config import EvalConfig
from pga.runs.directories import get_results_parent
from pga.runs.sweeps import format_job_name, record_job_failure
from pga.utils.errors import PgaError
from pga.utils.files import generate_directory_path
lazy from pga.agent.evaluate import evaluate


def main(arguments: list[str]) -> None:
    options, default_out = parse_arguments("eval", arguments), None
    if options.multirun:
        checkpoint = os.path.expanduser(get_override(options, "checkpoint") or "")
        default_out = generate_directory_path(
            get_results_parent(checkpoint) if os.path.isdir(checkpoint) else "evals"
        )
    Sweep.latest = None
    run_app(
        "eval", EvalConfig.from_dict({"out": default_out}), partial(run_job, default_out), options
    )
    if Sweep.latest:
        Sweep.latest.raise_failures()


def run_job(default_out: Path | None, composed: DictConfig) -> None:
    values = get_values(composed)
    if not (directory := get_job_directory(lambda _, overrides: format_job_name(overrides))):
        return _evaluate(EvalConfig.from_dict(values | get_run_directory("out")))
    try:
        config = EvalConfig.from_dict(values | {"out": directory})
        if directory.parent == default_out:  # each job goes where its agent's report looks
            out = get_results_parent(config.checkpoint) / directory.parent.name / directory.name
            config = EvalConfig.from_dict(values | {"out": out})
        _evaluate(config)
    except PgaError as error:  # raising would stop the other jobs
        print(f"{directory}: failed: {error}", file=sys.stderr)
        record_job_failure(directory)


def _evaluate(config: EvalConfig) -> None:
    out = evaluate(config)
    print(f"Results:   {out}")
    print(f"Watch:     {format_tensorboard(out)}")
