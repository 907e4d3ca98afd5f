"""A sweep's directory: the jobs that it should hold, and a fair share of the machine for each."""

import itertools
import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pga.runs.identity import OPERATIONAL
from pga.utils.errors import PgaError
from pga.utils.files import read_json, sanitize_file_name, write_json, write_text
from pga.utils.locks import LockHeldError, hold_lock

PLAN = "sweep.json"


def format_job_name(overrides: Sequence[str]) -> str:
    """Named by its settings, not its number, so a sweep can be repeated, reordered or extended."""
    pairs = sorted(override.lstrip("+").partition("=")[::2] for override in overrides)
    settings = ",".join(
        f"{key}={value}" for key, value in pairs if key not in ("run_dir", "out", "seed")
    )
    seeds = [f"{key}={value}" for key, value in pairs if key == "seed"]  # never cut off
    return ",".join(sanitize_file_name(part) for part in (settings, *seeds) if part) or "default"


def find_job_name(sweep_directory: Path, overrides: Sequence[str]) -> str:
    """Return the directory name of a training job, which operational settings do not affect."""
    identifying = [
        each for each in overrides if each.lstrip("+").partition("=")[0] not in OPERATIONAL
    ]
    name = format_job_name(identifying)
    if (sweep_directory / name).exists() or not sweep_directory.is_dir():
        return name
    # Sweeps from before 0.5.0 have those settings in their names.
    operational = re.compile(rf"(^|,)({'|'.join(OPERATIONAL)})=[^,]*")
    existing = (path.name for path in sorted(sweep_directory.iterdir()))
    matching = (
        old
        for old in existing
        if old == format_job_name(overrides)
        or (operational.sub("", old).lstrip(",") or "default") == name
    )
    return next(matching, name)


def record_plan(directory: Path, jobs: dict[str, int]) -> None:
    """Adds jobs, each with its seed, so that a report can name those that never started."""
    write_json(directory / PLAN, {"jobs": read_plan(directory) | jobs})


def read_plan(directory: Path) -> dict[str, int]:
    match read_json(directory / PLAN) if (directory / PLAN).exists() else {"jobs": {}}:
        case {"jobs": dict(jobs)}:
            return jobs
    raise PgaError(f"{directory / PLAN} is not the plan of a sweep; move it away")


def record_job_failure(job: Path) -> None:
    """For the sweep's own process, which may be on another machine, to find."""
    write_text(job.parent / ".failed" / job.name, "")


def take_failures(directory: Path) -> list[Path]:
    """The directories of the jobs that have failed since this was last called."""
    notes = sorted(directory.glob(".failed/*"))
    for note in notes:
        note.unlink(missing_ok=True)
    return [directory / note.name for note in notes]


@contextmanager
def acquire_slot(directory: Path) -> Iterator[int]:
    """The lowest number that no other running job of the sweep holds on this machine."""
    for slot in itertools.count():
        with ExitStack() as stack:
            try:
                stack.enter_context(
                    hold_lock(
                        directory / ".slots" / f"{sanitize_file_name(platform.node())}-{slot}"
                    )
                )
            except LockHeldError:
                continue
            yield slot
            return


def count_available_cores() -> int:
    return os.process_cpu_count() or 1
