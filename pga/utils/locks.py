"""Exclusive locks between processes, also on file systems without `flock`."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from pga.utils.errors import PgaError
from pga.utils.files import report_write_errors

LOCK_NAME = ".pga.lock"


class LockHeldError(PgaError):
    """Another process holds the lock."""


@contextmanager
def hold_lock(path: Path, blocking: bool = False) -> Iterator[None]:
    """Hold the lock file `path`, which the system releases if the process dies.

    Raises:
        LockHeldError: Another process holds it, and `blocking` is false.
    """
    lock: BaseFileLock = FileLock(path, blocking=blocking)
    with report_write_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            try:
                lock.acquire()
            except OSError as error:
                # filelock itself falls back on a marker file only for ENOSYS.
                if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                    raise
                lock = SoftFileLock(path.with_name(f"{path.name}.soft"), blocking=blocking)
                lock.acquire()
        except Timeout:
            message = f"{path.parent} is in use by another process"
            if isinstance(lock, SoftFileLock):  # which outlives a process on another machine
                message += f"; if that has ended, delete {lock.lock_file}"
            raise LockHeldError(message) from None
    try:
        yield
    finally:
        lock.release()
