"""Reading world files and episode files, and writing results."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from pga.core.world import Environment, Layout, Levels
from pga.execution.episodes import Episode, Result
from pga.lang.program import Program, parse
from pga.utils.errors import DataError, PgaError
from pga.utils.files import expand_user_path, open_atomic
from pga.utils.records import build_mapping, read_records
from pga.utils.yaml_files import read_yaml


def read_world(environment: Environment, path: str | Path) -> Layout:
    """A world from a YAML (or JSON) file."""
    root = read_yaml(expand_user_path(path), "a world")
    try:
        return environment.read_layout(_plain(root, (), {}))
    except DataError as error:
        raise PgaError(f"{path}:{_line(root, error.keys)}: {error}") from None
    except RecursionError, OverflowError, ValueError:
        raise PgaError(f"{path}: this is not a world in YAML") from None


def _plain(node: yaml.Node | None, keys: tuple[str | int, ...], built: dict[int, Any]) -> Any:
    """Lists, dicts and text. Each node is built once, however many aliases name it."""
    if isinstance(node, yaml.CollectionNode) and id(node) not in built:
        if isinstance(node, yaml.SequenceNode):
            built[id(node)] = [_plain(item, (*keys, i), built) for i, item in enumerate(node.value)]
        else:
            pairs = [
                (_key(key), _plain(item, (*keys, _key(key)), built)) for key, item in node.value
            ]
            built[id(node)] = build_mapping(pairs, keys)
    return built.get(id(node), node.value) if node else None


def _key(node: yaml.Node) -> str:
    return node.value if isinstance(node, yaml.ScalarNode) else "?"


def _line(node: yaml.Node | None, keys: tuple[str | int, ...]) -> int:
    line = 0
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            pairs = {_key(name): (name, value) for name, value in node.value}
            name, node = pairs.get(str(key), (node, None))
            line = name.start_mark.line
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
            node = node.value[key]
            line = node.start_mark.line
    return line + 1


def parse_episode(
    environment: Environment, origin: str, record: dict[str, Any], parsed: dict[str, Program]
) -> Episode:
    """`parsed` keeps programs by their source, since many episodes share one."""
    source = record["program"]
    if source not in parsed:
        parsed[source] = parse(source, f"{origin}: program", environment.vocabulary)
    try:
        return Episode(
            record["id"], parsed[source], environment.read_layout(record["world"]), origin
        )
    except DataError as error:
        raise PgaError(f"{origin}: {error}") from None


def read_episodes(environment: Environment, path: str | Path) -> list[Episode]:
    parsed: dict[str, Program] = {}
    records = read_records(expand_user_path(path))
    return [parse_episode(environment, origin, record, parsed) for origin, record in records]


def write_results(environment: Environment, results: Iterable[Result], path: Path) -> None:
    """An episode file with each result beside its episode."""
    with open_atomic(path) as file:
        for result in results:
            record = {
                "id": result.episode.id,
                "program": result.episode.program.source,
                "world": result.episode.world,
                "outcome": result.outcome,
                "reason": result.reason,
                "actions": result.actions,
                "issued": result.issued,
                "misread": result.misread,
                "env": environment.name,
            }
            if options := environment.spec.options:
                record["generator"] = options
            if result.repairs is not None:
                record["repairs"] = [each._asdict() for each in result.repairs]
            if result.disturbances:
                record["disturbances"] = [each._asdict() for each in result.disturbances]
            if isinstance(environment, Levels):
                record |= {key: result.episode.world[key] for key in ("level", "seed")}
            file.write(json.dumps(record).encode() + b"\n")
