"""Errors that the user can fix. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class PgaError(Exception):
    """Bad input or a refused request, with a message that names the place and the cause."""


class DataError(PgaError):
    """A fault inside nested data. Whoever read the file turns `keys` into a line number."""

    def __init__(self, message: str, keys: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.keys = keys


def format_suggestion(name: object, known: Iterable[str]) -> str:
    """The end of a message: "; did you mean 'Gold'?" when a known name is close, or nothing."""
    spellings = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(str(name)[:100].lower(), spellings, n=1)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""


def format_unknown_name(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among a few known ones."""
    known = list(known)
    hint = format_suggestion(name, known) or f"; choose from {', '.join(known)}"
    return f"unknown {what} {format_input(name)}{hint}"


def format_input(value: object) -> str:
    """A piece of the user's input, short and free of control characters."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."
