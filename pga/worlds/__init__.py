"""The worlds that programs run in, and all that a package needs to add its own."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from pga.core.arrays import Field, Spaces
from pga.core.outcomes import Effect, Outcome
from pga.core.vocabulary import ACHIEVE, Vocabulary
from pga.core.world import (
    FIRST_TRAINING_SEED,
    Environment,
    EnvironmentSpec,
    Levels,
    Missions,
    Solved,
    Worlds,
)
from pga.utils.errors import DataError, PgaError, format_unknown_name
from pga.utils.files import DATA
from pga.utils.plugins import import_class
from pga.utils.trust import check_trusted

__all__ = [
    "ACHIEVE",
    "FIRST_TRAINING_SEED",
    "DataError",
    "Effect",
    "Environment",
    "EnvironmentSpec",
    "Field",
    "Levels",
    "Missions",
    "Outcome",
    "Solved",
    "Spaces",
    "Vocabulary",
    "Worlds",
    "load_environment",
]


def load_environment(
    name: str, observation: str = "symbols", options: Mapping[str, Any] | None = None
) -> Environment:
    """Return the environment `module:Class`, or that of `envs/*/presets/NAME.yaml`.

    `options` go to its constructor, and replace those of the preset.
    """
    return _create_environment(
        EnvironmentSpec(name, observation, json.dumps(options or {}, sort_keys=True))
    )


@cache
def _create_environment(spec: EnvironmentSpec) -> Environment:
    name = spec.name
    presets = {path.stem: path for path in sorted(DATA.glob("envs/*/presets/*.yaml"))}
    if name in presets:
        settings = yaml.safe_load(presets[name].read_text(encoding="utf-8"))
    elif ":" in name:
        settings = {"world": name}
    else:
        raise PgaError(format_unknown_name("env", name, [*presets, "module:Class"]))
    world = import_class("env", settings.pop("world"), Environment, "pga.worlds")
    try:
        environment = world(name, spec.observation, **settings | spec.options)
    except TypeError as error:  # such as a method that was left abstract
        raise PgaError(f"env={name}: cannot make one: {error}") from None
    environment.spec = spec
    _check_sizes(environment)
    return environment


def load_stored_environment(record: Mapping[str, Any], origin: object) -> Environment:
    """Return the environment of an episode's `record`, which comes from the file `origin`."""
    name, options = str(record.get("env", "standard")), record.get("generator", {})
    if ":" in name:
        check_trusted(name, origin)
    if not isinstance(options, dict):
        raise PgaError(f'{origin}: "generator" must be a mapping of options')
    return load_environment(name, options=options)


def _check_sizes(environment: Environment) -> None:
    vocabulary, count = environment.vocabulary, environment.worlds(1).counts.shape[1]
    if count != len(vocabulary.quantities):
        raise PgaError(
            f"env={environment.name}: its vocabulary has {len(vocabulary.quantities)} quantities "
            f"to count, but its worlds' `counts` has {count} columns"
        )
