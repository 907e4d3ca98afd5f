"""What a sweep's own process does before, while and after its jobs run."""

import multiprocessing
import os
import signal
import time
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from pga.cli.hydra_app import Escape
from pga.runs.directories import RunDirectory, find_runs
from pga.runs.sweeps import count_available_cores, find_job_name, record_plan, take_failures
from pga.utils.errors import PgaError
from pga.utils.outputs import starts_with

THREADS = "PGA_JOB_THREADS"  # how the launcher's workers learn their share
SAVE_SECONDS = 60
HYDRA_FILES = {"multirun.yaml": "hydra:\n", "optimization_results.yaml": "name: optuna\n"}


class Sweep(Callback):
    """Collects the failures of a sweep's jobs. Hydra makes one from `configs/eval.yaml`."""

    latest: Sweep | None = None

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        try:
            self.prepare_sweep(config)
        except (PgaError, OmegaConfBaseException) as error:  # Hydra would only warn, and go on
            raise Escape(PgaError(str(error).splitlines()[0])) from None
        Sweep.latest = self

    def prepare_sweep(self, config: DictConfig) -> None:
        self.directory = Path(config.hydra.sweep.dir)
        for name, start in HYDRA_FILES.items():
            if (path := self.directory / name).exists() and not starts_with(path, start):
                raise PgaError(f"{path} is not a sweep's, and would be replaced; move it away")
        take_failures(self.directory)

    def raise_failures(self) -> None:
        if failed := take_failures(self.directory):
            lines = "".join(f"\n  {job}" for job in failed)
            raise PgaError(f"{len(failed)} of the sweep's jobs failed:{lines}")


class TrainingSweep(Sweep):
    """Also records the plan and shares the cores. Hydra makes one from `configs/train.yaml`."""

    def prepare_sweep(self, config: DictConfig) -> None:
        super().prepare_sweep(config)
        sweeper, launcher = config.hydra.sweeper, config.hydra.launcher
        jobs = int(sweeper.get("n_jobs", 0))
        if not jobs:
            grid = _grid(config)
            jobs = len(grid)
            if config.hydra.sweep.subdir == ".":
                seed = config.get("seed", 0)
                plan = {find_job_name(self.directory, job): _seed(job, seed) for job in grid}
                record_plan(self.directory, plan)

        cores = count_available_cores()
        if "joblib" in launcher._target_:
            workers = launcher.n_jobs if launcher.n_jobs > 0 else cores + 1 + launcher.n_jobs
            os.environ[THREADS] = str(max(1, cores // max(1, min(workers, jobs))))
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, self._stop_workers)
        elif launcher._target_.endswith("LocalLauncher"):  # it starts every job at once
            os.environ[THREADS] = str(max(1, cores // jobs))

    def _stop_workers(self, *_: object) -> None:
        """joblib kills its workers when it is interrupted, so let them save first."""
        running = [run for run in find_runs(self.directory) if _is_training(run)]
        for worker in multiprocessing.active_children():
            if worker.pid:
                os.kill(worker.pid, signal.SIGINT)
        deadline = time.monotonic() + SAVE_SECONDS
        while running and time.monotonic() < deadline:
            time.sleep(0.05)
            running = [run for run in running if _is_training(run)]
        raise KeyboardInterrupt


def _is_training(run: RunDirectory) -> bool:
    try:
        with run.locked():
            return False
    except PgaError:
        return True


def _grid(config: DictConfig) -> list[list[str]]:
    """The overrides of each job, as the basic sweeper will make them."""
    params = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    overrides = OverridesParser.create().parse_overrides([*params, *config.hydra.overrides.task])
    return BasicSweeper.split_arguments(overrides, None)[0]


def _seed(overrides: list[str], default: int) -> int:
    seeds = (each.removeprefix("seed=") for each in overrides if each.startswith("seed="))
    return next((int(seed) for seed in seeds if seed.isdigit()), default)
