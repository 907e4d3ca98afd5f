"""Spells the commands that a user is told to run next."""

import shlex
import sys
from pathlib import Path

from pga.runs.directories import format_checkpoint


def format_command(name: str, *arguments: object) -> str:
    """Return `pga NAME ARGUMENTS` in the way that this process was started, which needs no PATH."""
    started = Path(sys.argv[0])
    script = started.with_name(f"{name}.py")
    if started.name == "pga":
        words = [str(started), name]
    else:
        words = [
            _find_executable("python"),
            *([str(script)] if script.exists() else ["-m", "pga", name]),
        ]
    return shlex.join([*words, *map(_format_argument, arguments)])


def format_evaluation(directory: Path) -> str:
    return format_command("eval", f"checkpoint={format_checkpoint(directory)}")


def format_tensorboard(directory: Path) -> str:
    return shlex.join([_find_executable("tensorboard"), "--logdir", _format_argument(directory)])


def _format_argument(argument: object) -> str:
    text = str(argument)
    return f"./{text}" if isinstance(argument, Path) and text.startswith(("-", "~")) else text


def _find_executable(name: str) -> str:
    """Return a program of this Python's environment, which need not be activated."""
    path = Path(sys.executable).with_name(name)
    if not path.exists():
        return name
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
