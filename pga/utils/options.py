"""Turns the defaults of a user's class into checked, recorded settings."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pga.utils.errors import PgaError, format_input, format_unknown_name

PLAIN_TYPES = bool, int, float, str  # only these defaults can go into a checkpoint


def get_constructor_defaults(cls: type, skipped_count: int) -> dict[str, Any]:
    """Return each parameter after the first `skipped_count` with its default; `**` for kwargs."""
    parameters = list(inspect.signature(cls).parameters.values())[skipped_count:]
    return {
        "**" if each.kind == each.VAR_KEYWORD else each.name: each.default for each in parameters
    }


def get_attribute_defaults(cls: type) -> dict[str, Any]:
    """Return the public annotated class attributes that have plain values."""
    defaults = {}
    for base in reversed(cls.__mro__):
        for name, annotation in inspect.get_annotations(base).items():
            if not name.startswith("_") and type(value := getattr(cls, name, None)) in PLAIN_TYPES:
                defaults[name] = float(value) if annotation in (float, "float") else value  # type: ignore[arg-type]
    return defaults


def resolve_options(
    group: str,
    given: Mapping[str, Any],
    defaults: Mapping[str, Any],
    other_names: tuple[str, ...] = (),
) -> dict[str, Any]:
    """Return the plain `defaults`, updated by the `given` options in the defaults' types.

    Args:
        group: The prefix of the settings, for messages.
        given: The user's values.
        defaults: Every accepted name, with its default. With the name `**`, any is accepted.
        other_names: Further settings of the group, to suggest for a misspelt one.
    """
    for name in () if "**" in defaults else given.keys() - defaults.keys():
        known = (f"{group}.{each}" for each in (*other_names, *defaults))
        raise PgaError(format_unknown_name("setting", f"{group}.{name}", known))
    plain = {name: value for name, value in defaults.items() if type(value) in PLAIN_TYPES}
    options = plain | dict(given)
    for name, default in plain.items():
        try:
            options[name] = TypeAdapter(type(default)).validate_python(options[name])
        except ValidationError:
            raise PgaError(
                f"{group}.{name}={format_input(options[name])}: "
                f"expected a value of type {type(default).__name__}"
            ) from None
    return options
