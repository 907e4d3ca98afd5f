"""Finds the program files in a directory, and accounts for every file that it leaves out."""

import os
import sys
from pathlib import Path

from pga.utils.errors import PgaError
from pga.utils.files import report_read_errors

SUFFIX, LIST_SUFFIX = ".pga", ".jsonl"
PROGRAM_SUFFIXES = SUFFIX, ".py", ".txt", LIST_SUFFIX
OTHER_SUFFIXES = ".md .rst .pdf .html .yaml .yml .toml .ini .json .csv .png .gif .jpg .svg .pyc .db"
OTHER_NAMES = "readme", "license", "makefile"
BACKUP_ENDINGS = "~", ".bak", ".orig", ".swp"


def find_program_files(path: Path) -> list[Path]:
    """Return `path` if it is a file, or else the programs at any depth in it, in a fixed order.

    A file that may or may not be a program is refused. A hidden one or a backup is left out, and
    named on standard error.
    """
    if not path.is_dir():
        return [path]
    programs, unknown = [], []
    for file in _list_files(path):
        name, suffix = file.name.lower(), file.suffix.lower()
        is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if name.endswith(BACKUP_ENDINGS) or (is_hidden and suffix in PROGRAM_SUFFIXES):
            print(f"Leaving out {file}, which is hidden or a backup.", file=sys.stderr)
        elif suffix in PROGRAM_SUFFIXES:
            programs.append(file)
        elif not (is_hidden or suffix in OTHER_SUFFIXES.split() or name in OTHER_NAMES):
            unknown.append(file)
    rule = f"programs are files that end in {', '.join(PROGRAM_SUFFIXES)}"
    if unknown:
        lines = "".join(f"\n  {file}" for file in unknown[:20])
        raise PgaError(f"{path}: {rule}; rename or move these {len(unknown)}:{lines}")
    if not programs:
        raise PgaError(f"{path}: no programs here; {rule}")
    return programs


def _list_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, through symbolic links but not round a cycle."""

    def raise_error(error: OSError) -> None:
        with report_read_errors(Path(error.filename)):
            raise error

    files, visited = list[Path](), set[Path]()
    for parent, subdirectories, names in os.walk(directory, onerror=raise_error, followlinks=True):
        visited.add(Path(parent).resolve())
        subdirectories[:] = [
            name
            for name in sorted(subdirectories)
            if name not in (".git", ".venv") and Path(parent, name).resolve() not in visited
        ]
        files += (Path(parent, name) for name in names)
    return sorted(files)
