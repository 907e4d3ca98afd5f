"""A run's directory: what is in it, who may write to it, and finding runs and agents on disk."""

import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from pga.utils.errors import PgaError, format_suggestion, format_unknown_name
from pga.utils.files import (
    PACKAGE,
    expand_user_path,
    read_json,
    read_text,
    write_json,
    write_text,
)
from pga.utils.locks import LOCK_NAME, LockHeldError, hold_lock

STATES = "running", "interrupted", "failed", "finished"
BUNDLED_SCHEME = "bundled:"


class DirectoryConflictError(PgaError):
    """The directory belongs to something else, and was left as it is."""


class RunDirectory:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.config = self.path / "config.yaml"
        self.status = self.path / "status.json"
        self.traceback = self.path / "traceback.txt"
        self.curve = self.path / "curve.csv"
        self.checkpoint = self.path / "checkpoint.pt"  # the latest, with all that resuming needs
        self.agent = self.path / "agent.pt"  # appears when the run finishes

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its process dies, however that happens."""
        own_files = self.config, self.traceback, self.curve, self.agent, self.status
        for file in own_files:
            if file.exists() and not (self.has_status() or self.checkpoint.exists()):
                raise DirectoryConflictError(
                    f"{self.path} is not a run's directory: training would replace its {file.name}"
                )
        with ExitStack() as stack:
            try:
                stack.enter_context(hold_lock(self.path / LOCK_NAME))
            except LockHeldError as error:
                raise DirectoryConflictError(str(error)) from None
            yield

    def has_status(self) -> bool:
        """Whether the directory has a `status.json` that a run wrote."""
        with suppress(PgaError):
            status = read_json(self.status)
            return isinstance(status, dict) and status.get("state") in STATES
        return False

    def latest_save(self) -> Path | None:
        return next((file for file in (self.agent, self.checkpoint) if file.exists()), None)

    def begin(self, config: dict[str, Any]) -> None:
        self.set_status("running")
        write_text(self.config, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        self.traceback.unlink(missing_ok=True)

    def set_status(self, state: str, **details: object) -> None:
        """`state` is one of `STATES`."""
        write_json(self.status, {"state": state} | details)

    def record_failure(self, error: BaseException) -> None:
        with suppress(PgaError):  # on a full disk, the first error is the one to report
            self.set_status("failed", error=str(error) or type(error).__name__)
            write_text(self.traceback, "".join(traceback.format_exception(error)))

    def read_status(self) -> dict[str, Any]:
        if not self.status.exists():
            return {"state": "not started"}
        if not self.has_status():
            raise PgaError(f"{self.status}: the file is damaged, or is not a run's")
        return dict(read_json(self.status))

    def read_config(self) -> dict[str, Any]:
        try:
            return dict(yaml.safe_load(read_text(self.config, 1_000_000)))
        except yaml.YAMLError, TypeError, ValueError:
            raise PgaError(f"{self.config}: the file is damaged") from None


def find_runs(directory: Path) -> list[RunDirectory]:
    """The directory itself if it is a run's, or else the runs at any depth in it."""
    if RunDirectory(directory).status.exists():
        return [RunDirectory(directory)]
    runs = (RunDirectory(status.parent) for status in sorted(directory.rglob("status.json")))
    return [run for run in runs if run.config.exists()]


def list_bundled_agents() -> dict[str, Path]:
    return {file.stem: file for file in (PACKAGE / "pretrained").glob("*.pt")}


def find_bundled_agent(name: str | Path) -> Path | None:
    """Return the file of the bundled agent `name`, or None if `name` is a path."""
    bundled, bare_name = list_bundled_agents(), str(name).removeprefix(BUNDLED_SCHEME)
    if isinstance(name, Path) or not (name in bundled or name.startswith(BUNDLED_SCHEME)):
        return None
    if bare_name not in bundled:
        raise PgaError(format_unknown_name("bundled agent", bare_name, bundled))
    if name == bare_name and (Path(name).is_file() or find_runs(Path(name))):
        raise PgaError(
            f"{name!r} is both a bundled agent and a path here; "
            f"write ./{name} or {BUNDLED_SCHEME}{name}"
        )
    return bundled[bare_name]


def find_directory(checkpoint: str) -> Path | None:
    """Return the directory of a run or a sweep, if `checkpoint` names one."""
    is_directory = not find_bundled_agent(checkpoint) and Path(checkpoint).is_dir()
    return Path(checkpoint) if is_directory else None


def get_results_parent(checkpoint: str) -> Path:
    """Return where evaluations of `checkpoint` go by default, so that its report finds them."""
    directory = find_directory(checkpoint)
    return directory / "eval" if directory else Path("evals")


def format_checkpoint(path: Path) -> str:
    """Return text for `checkpoint=` that can only mean `path`."""
    text = str(path)
    is_ambiguous = text in (*list_bundled_agents(), "null") or text.startswith(
        (BUNDLED_SCHEME, "~", "'", '"')
    )
    return f"./{text}" if is_ambiguous else text


def find_checkpoint(name: str | Path) -> Path:
    """The file that a bundled agent's name, a run's directory or a path stands for."""
    if bundled := find_bundled_agent(name):
        return bundled
    if not (path := expand_user_path(name)).exists():
        hint = format_suggestion(name, list_bundled_agents())
        raise PgaError(f"{name}: no such file, directory or bundled agent{hint}")
    if not path.is_dir():
        return path
    if file := RunDirectory(path).latest_save():
        return file
    raise PgaError(f"{name}: this directory holds neither agent.pt nor checkpoint.pt")
