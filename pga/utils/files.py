"""Finding the bundled data, reading users' text and writing files whole or not at all."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pga.utils.errors import PgaError

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries configs/, envs/ and programs/ inside the package; a checkout has them beside it.
DATA = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent


def expand_user_path(path: str | Path) -> Path:
    """Expands `~`. Unlike `Path.expanduser`, it lets a file be called `~draft`."""
    return Path(os.path.expanduser(path))


@contextmanager
def report_read_errors(path: Path) -> Iterator[None]:
    """Reports a file that cannot be read by its name."""
    try:
        yield
    except OSError as error:
        raise PgaError(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise PgaError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file, which is refused unread if it is larger than `max_bytes`."""
    with report_read_errors(path):
        if path.stat().st_size > max_bytes:
            raise PgaError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def report_write_errors(path: Path) -> Iterator[None]:
    """Reports a failure to write, such as a full disk, by the file's name."""
    try:
        yield
    except OSError as error:
        raise PgaError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` only once it is complete and on disk."""
    partial = path.with_name(f".{path.name}.partial")
    with report_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with open_atomic(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=2) + "\n")


def read_json(path: Path) -> Any:
    """For files that this package wrote."""
    try:
        with report_read_errors(path):
            return json.loads(path.read_bytes())
    except ValueError as error:
        raise PgaError(f"{path}: the file is damaged: {error}") from None


def generate_directory_path(parent: str | Path) -> Path:
    """A name that sorts by time and that no other process will pick, even in the same second."""
    return Path(parent) / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"


def sanitize_file_name(text: str) -> str:
    """A file name that reads like `text`. Different texts get different names."""
    name = re.sub(r"[^A-Za-z0-9_.,=-]+|^[.-]", "_", text)[:100]
    if name == text and name:
        return name
    return f"{name}-{hashlib.sha256(ascii(text).encode()).hexdigest()[:8]}"
