"""Keeps results that are slow to compute in the user's cache directory."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def load_cached[Value](key: object, compute: Callable[[], Value]) -> Value:
    """Return the result of `compute`, from disk if a call with an equal `repr(key)` stored it."""
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    path = user_cache_path("program-guided-agent") / f"{digest[:32]}.pickle.zlib"
    with suppress(OSError, zlib.error):
        return pickle.loads(zlib.decompress(path.read_bytes()))  # zlib has a checksum
    value = compute()
    with suppress(OSError):  # without a writable cache, every process computes it
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(f".{os.getpid()}")
        temporary_path.write_bytes(zlib.compress(pickle.dumps(value), 1))
        temporary_path.replace(path)
    return value


@cache
def compute_source_digest(path: Path) -> int:
    """Return a checksum of the file `path`, or of the sources directly in that directory."""
    files = sorted([*path.glob("*.py"), *path.glob("*.lark")]) if path.is_dir() else [path]
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
