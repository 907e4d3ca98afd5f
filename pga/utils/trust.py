"""Decides which modules a stored file may cause to be imported, since importing runs code."""

import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from pga.utils.errors import PgaError, format_input
from pga.utils.files import PACKAGE

OWN_PACKAGES = "nets", "perception", "rl", "worlds"
_trusted_in_process: set[str] = set()


def get_module_name(class_name: str) -> str:
    """Return the module of `module.Class` or `module:Class`."""
    return class_name.partition(":")[0] if ":" in class_name else class_name.rpartition(".")[0]


def trust_modules(module_names: Iterable[str]) -> None:
    """Allow stored files to name these modules, now and later, while they keep their location."""
    for module_name in module_names:
        if _is_own(module_name):
            continue
        _trusted_in_process.add(module_name)
        if marker := _get_marker_path(module_name):
            with suppress(OSError):  # without a writable home, the trust lasts for this process
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.write_text(f"{module_name}\n")


def check_trusted(class_name: str, origin: object) -> None:
    """Refuse the class that the file `origin` names, unless its module may be imported."""
    module_name = get_module_name(class_name)
    if _is_own(module_name) or module_name in sys.modules or module_name in _trusted_in_process:
        return
    if not ((marker := _get_marker_path(module_name)) and marker.exists()):
        raise PgaError(
            f"{origin} names {format_input(class_name)}, and importing that module would run its "
            f"code. If you trust it, pass trust={format_input(module_name)} once (--trust for "
            "`pga do` and `pga replay`)."
        )


def _is_own(module_name: str) -> bool:
    """Whether it is one of this package's networks, learners or worlds."""
    parts = module_name.split(".")
    if parts[:2] not in [["pga", name] for name in OWN_PACKAGES] or not all(
        map(str.isidentifier, parts)
    ):
        return False
    path = PACKAGE.joinpath(*parts[1:])
    return path.is_dir() or path.with_suffix(".py").is_file()


def _get_marker_path(module_name: str) -> Path | None:
    """Return the file that records trust in this module at its current location on disk."""
    top_level = module_name.partition(".")[0]  # finding a submodule would import its parents
    if top_level in sys.modules:
        spec = sys.modules[top_level].__spec__
    else:
        spec = find_spec(top_level) if top_level.isidentifier() else None
    if not spec:
        return None
    locations = [*(spec.submodule_search_locations or ()), *filter(None, [spec.origin])]
    key = ascii([module_name, *(Path(location).resolve() for location in locations)])
    digest = hashlib.sha256(key.encode()).hexdigest()[:32]
    return user_data_path("program-guided-agent") / "trusted" / digest
