"""The base of every typed config."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pga.utils.errors import PgaError, format_input, format_suggestion


class Settings(BaseModel):
    """Refuses unknown keys, NaN and infinity. Whole floats, such as 1e6, pass for integers."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, frozen=True, coerce_numbers_to_str=True
    )

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Like the constructor, with a `PgaError` that has one line for each bad setting."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise PgaError("\n".join(map(cls._explain, error.errors()))) from None

    @classmethod
    def unknown(cls, key: str) -> str:
        known = flatten_settings(cls.model_construct().model_dump())
        return (
            f"unknown setting '{key}'{format_suggestion(key, known) or '; --help lists them all'}"
        )

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            return cls.unknown(key)
        if fault["type"] == "value_error":
            return f"{key}: {fault['ctx']['error']}".removeprefix(": ")
        return f"{key}={format_input(fault['input'])}: {fault['msg'].replace('Input', 'the value')}"


def split_commas(value: object) -> object:
    """Return text as a list of its comma-separated parts, and any other `value` as it is."""
    return value.split(",") if isinstance(value, str) else value


def flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under the dotted keys that the command line uses."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            flatten_settings(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {f"{prefix}{key}": value}
        )
    return flat


def merge_settings(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested `values`, with `defaults` for the keys that they lack."""
    result = {**defaults, **values}
    for key in defaults.keys() & values.keys():
        if isinstance(defaults[key], dict) and isinstance(values[key], dict):
            result[key] = merge_settings(defaults[key], values[key])
    return result
