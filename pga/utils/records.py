"""Reads files that hold one JSON object with an id and a program on each line."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pga.utils.errors import DataError, PgaError, format_input
from pga.utils.files import report_read_errors

EPISODE_KEYS = "id", "program", "world"
MAX_LINE = 64_000_000  # characters; a result holds up to 10,000 subtasks' worth of actions


def read_records(
    path: Path, keys: Sequence[str] = EPISODE_KEYS
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each line as `file:line` and its object, which has `keys` and a new id, as text."""
    lines: dict[str, int] = {}
    with report_read_errors(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            # Files that were joined end to end can have a byte order mark on any line.
            if not (text := line.removeprefix("\ufeff").strip()):
                continue
            try:
                if len(line) == MAX_LINE:
                    raise DataError(f"the line is longer than the limit of {MAX_LINE:,} characters")
                record = _parse_record(text, keys)
                if (first := lines.setdefault(record["id"], number)) != number:
                    raise DataError(
                        f"the id {format_input(record['id'])} is already used on line {first}"
                    )
            except DataError as error:
                raise PgaError(f"{path}:{number}: {error}") from None
            yield f"{path}:{number}", record
    if not lines:
        raise PgaError(f"{path}: the file is empty")


class _Object(dict[str, Any]):
    """Keeps its pairs, since a key given twice is a fault only where the key is not ignored."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _parse_record(line: str, keys: Sequence[str]) -> dict[str, Any]:
    *others, last = map(json.dumps, keys)
    shape = f"each line is one JSON object with {', '.join(others)} and {last}"
    try:
        record = json.loads(line, object_pairs_hook=_Object)
    except json.JSONDecodeError as error:
        raise DataError(f"not valid JSON at column {error.colno} ({error.msg}); {shape}") from None
    except ValueError, RecursionError:
        raise DataError(f"a number is too long or the nesting too deep; {shape}") from None
    if not isinstance(record, _Object):
        raise DataError(f"found {format_input(record)}, but {shape}")
    for key in keys:
        if key not in record:
            raise DataError(f'"{key}" is missing; {shape}')
    if type(record["id"]) not in (str, int) or not isinstance(record["program"], str):
        raise DataError('"id" and "program" must be text')
    build_mapping([pair for pair in record.pairs if pair[0] in keys])
    world = record["world"] if "world" in keys else None
    for part in (world, *world.values()) if isinstance(world, _Object) else ():
        if isinstance(part, _Object):
            build_mapping(part.pairs)
    return record | {"id": str(record["id"])}


def build_mapping(pairs: list[tuple[str, Any]], keys: tuple[str | int, ...] = ()) -> dict[str, Any]:
    """Return `dict(pairs)`, and refuse a repeated key. `keys` locate the mapping for errors."""
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise DataError(f"the key {format_input(key)} appears twice", (*keys, key))
        mapping[key] = value
    return mapping
