"""Compiles the plain loops of the simulator, the interpreter and the judge with numba."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache

from pga.utils.cache import compute_source_digest
from pga.utils.files import DATA, PACKAGE

# Compiled code in any package may inline functions and constants from these.
SHARED_SOURCES = (
    Path(__file__),
    *(PACKAGE / name for name in ("core", "lang", "execution")),
    *sorted(DATA.glob("envs/*/vocabulary.yaml")),  # kernels take their constants from these
)
# Reference counts on the arrays would cost more than the rules do.
OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True}


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use and cache it on disk. It may not allocate arrays."""
    append_source_digest(function, function)
    return cast(
        Function, numba.njit(cache=can_cache(function), forceinline=True, **OPTIONS)(function)
    )


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` only as part of its callers, which saves a pass of the optimiser."""
    options: dict[str, Any] = OPTIONS | {"inline": "always", "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def can_cache(function: Callable[..., Any]) -> bool:
    """Whether numba has a writable directory, beside the source or in the user's cache."""
    try:
        FunctionCache(function)
    except RuntimeError:
        return False
    return True


def append_source_digest(function: Callable[..., Any], neighbour: Any) -> None:
    """Invalidate the cache of `function` on an edit to shared code, or beside `neighbour`."""
    # numba's cache misses an edit to a callee or constant in another file, and would go on
    # running the old rules. It files code by name, so the name carries a digest of those files.
    paths = (*SHARED_SOURCES, Path(inspect.getfile(neighbour)).parent)
    function.__qualname__ += (
        f"_{zlib.crc32(repr([*map(compute_source_digest, paths)]).encode()):08x}"
    )
