"""Runs a job under Hydra, with short messages for whatever Hydra or its launchers refuse."""

import argparse
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from pga.cli.config_files import take_config_file
from pga.cli.hydra_arguments import format_arguments, get_override
from pga.utils.errors import PgaError
from pga.utils.files import DATA
from pga.utils.settings import Settings

type Job = Callable[[DictConfig], object]


def run_app(name: str, defaults: Settings, job: Job, options: argparse.Namespace) -> None:
    """Compose `configs/NAME.yaml` over `defaults`, and call `job` for each job."""
    # The defaults go in untyped. `Settings` checks types and ranges after composition, which
    # Hydra's own schemas would let `+key=` and NaN slip past, while refusing 1e6 for an integer.
    store, values = ConfigStore.instance(), defaults.model_dump()
    for alias in values.get("rollout", ()):  # each also has a name under `ppo`, which is not shown
        if get_override(options, f"ppo.{alias}") or not (options.help or options.cfg):
            values["ppo"][alias] = None
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, rather than print and exit
    try:
        store.store(f"{name}_defaults", values)
        store.store("config_file", take_config_file(name, options, values))
        with _use_arguments(options):
            decorate = hydra.main(str(DATA / "configs"), name, version_base="1.3")
            decorate(lambda composed: _run_job(job, composed))()
    except Escape as escape:
        raise cast(Exception, escape.code) from None
    except PgaError, BrokenPipeError:
        raise
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        if any(frame.f_code is _run_job.__code__ for frame, _ in frames):
            raise  # a fault in the user's code or in ours, for which the traceback is of use
        raise PgaError(_explain(error, defaults)) from None


@contextmanager
def _use_arguments(options: argparse.Namespace) -> Iterator[None]:
    """Hydra reads `sys.argv`, and leaves the root logger on a stream that may later be closed."""
    root = logging.getLogger()
    saved = sys.argv, root.handlers[:], root.level
    program = (
        "pga" if options.shell_completion and sys.argv[0].endswith("__main__.py") else sys.argv[0]
    )
    sys.argv = [program, *format_arguments(options)]
    try:
        yield
    finally:
        sys.argv, root.handlers[:], level = saved
        root.setLevel(level)


class Escape(SystemExit):
    """Carries an error past Hydra, which adds a line of its own to any `Exception`."""


def _run_job(job: Job, composed: DictConfig) -> object:
    logging.getLogger().setLevel(logging.WARNING)  # Hydra's INFO would show each HTTP request
    try:
        return job(composed)
    except (PgaError, OSError) as error:
        raise Escape(error) from None


def get_values(composed: DictConfig) -> dict[str, Any]:
    """Return the settings of a job as plain data."""
    try:
        values = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise PgaError(_explain_value(error)) from None
    return cast(dict[str, Any], values)


def get_job_directory(get_name: Callable[[Path, list[str]], str]) -> Path | None:
    """Return the directory of the running job, if it is part of a sweep.

    Args:
        get_name: Given the sweep's directory and the job's overrides, names the job.
    """
    settings = HydraConfig.get()
    if settings.mode != RunMode.MULTIRUN:
        return None
    directory, name = Path(settings.sweep.dir), str(settings.sweep.subdir)
    return directory / (get_name(directory, settings.overrides.task) if name == "." else name)


def get_run_directory(key: str) -> dict[str, str]:
    """Hydra's users may name a single job's directory by `hydra.run.dir` instead of by `key`."""
    settings = HydraConfig.get()
    is_given = any(each.lstrip("+").startswith(f"{key}=") for each in settings.overrides.task)
    return {} if is_given or str(settings.run.dir) == "." else {key: str(settings.run.dir)}


def _explain_value(error: OmegaConfBaseException) -> str:
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} has no value; give it as {error.full_key}=VALUE"
    return f"{error.full_key}: {str(error).splitlines()[0]}".removeprefix("None: ")


def _explain(error: Exception, defaults: Settings) -> str:
    message = str(error).split("\nConfig search path")[0].strip()
    if isinstance(error, OverrideParseException):
        return f"cannot read the override {error.override!r}; write it as key=value"
    if isinstance(error, OmegaConfBaseException):
        return _explain_value(error)
    if unknown := re.match(r"Could not override '([^']*)'\.\nTo append", message):
        return defaults.unknown(unknown[1])
    if type(error).__module__.startswith("submitit"):  # its message holds the job's whole log
        logs = re.findall(r"\S+_log\.err", message)
        return "\n".join(
            [f"submitit: {message.splitlines()[0]}", *(f"Log: {log}" for log in logs[:1])]
        )
    if re.search(r"Could not find 'hydra/(launcher|sweeper)/", message):
        message += "\nSome launchers and sweepers are extras: pip install '.[submitit,optuna]'"
    return message or str(error.__cause__ or repr(error))
