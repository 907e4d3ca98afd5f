"""`pga train`, and `python train.py`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from pga.cli.hydra_app import get_job_directory, get_run_directory, get_values, run_app
from pga.cli.hydra_arguments import parse_arguments
from pga.cli.next_commands import format_command, format_evaluation, format_tensorboard
from pga.cli.sweeping import THREADS, Sweep
from pga.evaluation.table import format_summary_table
from pga.runs.config import TrainConfig
from pga.runs.directories import DirectoryConflictError, RunDirectory
from pga.runs.sweeps import acquire_slot, find_job_name, record_job_failure
from pga.utils.errors import PgaError
from pga.utils.files import generate_directory_path
lazy from pga.training.run import train


def main(arguments: list[str]) -> None:
    if sweep := run(arguments):
        _print_next_steps(sweep.directory)
        print(f"Report:    {format_command('report', sweep.directory)}")
        sweep.raise_failures()


def run(arguments: list[str]) -> Sweep | None:
    """Gives the sweep, if the arguments make one."""
    Sweep.latest = None
    run_app(
        "train",
        TrainConfig(run_dir=str(generate_directory_path("runs"))),
        job,
        parse_arguments("train", arguments),
    )
    return Sweep.latest


def job(composed: DictConfig) -> float:
    """Gives the `valid` completion, which is what a sweeper maximises."""
    if directory := get_job_directory(find_job_name):
        return _sweep_job(get_values(composed), directory)
    config = TrainConfig.from_dict(get_values(composed) | get_run_directory("run_dir"))

    trained = train(config)
    if os.environ.get("RANK", "0") == "0":
        name = Path(config.valid.removeprefix("split:")).name
        print(f"\n{format_summary_table({name: trained.valid})}\n")
        print(f"{'Already finished' if trained.skipped else 'Finished'}: {trained.run_dir}")
        _print_next_steps(trained.run_dir)
    return float(trained.valid.get("completion_rate", 0))


def _sweep_job(values: dict[str, Any], directory: Path) -> float:
    """A job that fails scores 0. Raising would stop the other jobs, under every launcher."""
    values |= {
        "run_dir": str(directory),
        "threads": values.get("threads") or os.environ.get(THREADS),
    }
    try:
        with acquire_slot(directory.parent) as slot:
            trained = train(TrainConfig.from_dict(values), slot)
    except BrokenPipeError:
        raise
    except Exception as error:
        print(f"{directory}: failed: {error}", file=sys.stderr)
        run = RunDirectory(directory)
        with suppress(PgaError):
            record_job_failure(directory)
            if not isinstance(error, DirectoryConflictError) and not run.latest_save():
                if not run.config.exists():  # one that the run wrote has the network's options too
                    run.begin(values)
                run.record_failure(error)
        return 0.0
    completion = float(trained.valid["completion_rate"])
    print(f"{directory}: {'skipped' if trained.skipped else 'finished'}; valid {completion:.2%}")
    return completion


def _print_next_steps(directory: Path) -> None:
    print(f"Evaluate:  {format_evaluation(directory)}")
    print(f"Watch:     {format_tensorboard(directory)}")
