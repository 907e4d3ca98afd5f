"""Imports the classes that settings name, and checks for optional packages."""

import pkgutil
from importlib.util import find_spec
from typing import Any

from pga.utils.errors import PgaError


def import_class(setting: str, name: str, base: type, home: str) -> Any:
    """The subclass of `base`, which users import from `home`, that `name` stands for."""
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise PgaError(f"{setting}={name}: cannot import it: {error}") from None
    # Checkpoints and results hold such names, and must not get to call just anything.
    if not (isinstance(found, type) and issubclass(found, base)):
        raise PgaError(f"{setting}={name}: this is not a subclass of {home}.{base.__name__}")
    return found


def require_package(user: str, package: str, extra: str) -> None:
    if not find_spec(package):
        raise PgaError(
            f"{user} needs the {package} package, which is in the extra '{extra}': in a checkout, "
            f"run pip install -e '.[{extra}]'; otherwise install 'program-guided-agent[{extra}]'"
        )
