"""The language's limits, and the list of faults that parsing and checking add to."""

from typing import NoReturn

from pga.lang.tree import SourceLocation
from pga.utils.errors import PgaError

MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_NUMBER = 999_999_999
MAX_FAULTS = 50

TOO_DEEP = (
    f"nested too deeply: the limit is {MAX_DEPTH} levels of blocks, calls, brackets and 'not'"
)


class ProgramError(PgaError):
    """One `file:line:column: cause` line for each fault in a program."""


class Faults:
    def __init__(self, file: str) -> None:
        self.file = file
        self.found: set[tuple[SourceLocation, str]] = set()

    def add(self, place: SourceLocation, cause: str) -> None:
        self.found.add((place, cause))
        if len(self.found) >= MAX_FAULTS:
            self.give_up(place, f"stopped looking after {MAX_FAULTS} faults")

    def give_up(self, place: SourceLocation, cause: str) -> NoReturn:
        raise self._error([*sorted(self.found), (place, cause)]) from None

    def raise_any(self) -> None:
        if self.found:
            raise self._error(sorted(self.found))

    def _error(self, faults: list[tuple[SourceLocation, str]]) -> ProgramError:
        lines = (f"{self.file}:{line}:{column}: {cause}" for (line, column), cause in faults)
        return ProgramError("\n".join(lines))
