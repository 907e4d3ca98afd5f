"""Rewrites a command line for Hydra, so that flags go anywhere and paths are taken as typed."""

import argparse
import os
import re
from pathlib import Path

from hydra._internal.utils import get_args_parser
from hydra.core.override_parser.types import Quote, QuotedString

from pga.utils.errors import PgaError
from pga.utils.files import DATA

# These have no fixed keys, so an override needs no `+`.
OPEN_GROUPS = "policy.", "perception.", "algorithm.", "generator.", "practice.", "sampler."
DIRECTORY_KEYS = "run_dir", "out", "hydra.run.dir", "hydra.sweep.dir"
PATH_KEYS = (
    *DIRECTORY_KEYS,
    "checkpoint",
    "episodes",
    "program",
    "world",
    "programs",
    "valid",
    "init_from",
    "library",
    "planner",
    "affordances",
    "endpoint",
    "model",
    "label",
)
LIST_KEYS = "split", "trust", "sampler.require", "sampler.exclude"  # they take `a,b` and `[a,b]`


def parse_arguments(app: str, arguments: list[str]) -> argparse.Namespace:
    """Return Hydra's flags, with the directories absolute, and the `overrides` as typed."""
    parser = get_args_parser()
    parser.prog = f"pga {app}"
    options = parser.parse_intermixed_args(arguments)
    _check_experiment(app, get_override(options, "experiment") or "")
    for name in ("config_path", "config_dir"):
        if (text := getattr(options, name)) and "://" not in text:
            if not (path := Path(os.path.expanduser(text))).is_dir():
                raise PgaError(f"--{name.replace('_', '-')} {text}: no such directory")
            setattr(options, name, str(path.resolve()))
    return options


def get_overrides(options: argparse.Namespace) -> dict[str, str]:
    """Return the text of the last value that the command line gives to each key."""
    return dict(override.lstrip("+").partition("=")[::2] for override in options.overrides)


def get_override(options: argparse.Namespace, key: str) -> str | None:
    return get_overrides(options).get(key)


def format_arguments(options: argparse.Namespace) -> list[str]:
    """Return the command line of `options`, with its overrides in Hydra's syntax."""
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in vars(options).items()
        if value and name != "overrides"
    ]
    return [*flags, *(_quote_override(each, options.multirun) for each in options.overrides)]


def _check_experiment(app: str, names: str) -> None:
    """Those in `case/` are evaluations, and the others are training runs."""
    for name in names.split(","):
        owner = "eval" if name.startswith("case/") else "train"
        if owner != app and (DATA / f"configs/experiment/{name}.yaml").is_file():
            raise PgaError(
                f"experiment={name} is for `pga {owner}`: evaluation takes those that begin "
                "with case/, such as case/pixels, and training the others, such as general"
            )


def _quote_override(override: str, is_sweep: bool) -> str:
    key, equals, value = override.partition("=")
    if key == "algorithm":
        return f"algorithm.name={value}"
    if key.startswith(OPEN_GROUPS):
        return _quote_override(f"++{override}", is_sweep)
    if key.lstrip("+") in LIST_KEYS and value.startswith("["):
        return override
    if (
        not equals
        or key.lstrip("+") not in PATH_KEYS + LIST_KEYS
        or re.fullmatch(r"null|(['\"]).*\1", value)
    ):
        return override
    is_list = (
        is_sweep and key not in DIRECTORY_KEYS and not os.path.exists(os.path.expanduser(value))
    )
    paths = map(os.path.expanduser, value.split(",") if is_list else [value])
    return f"{key}={','.join(QuotedString(path, Quote.single).with_quotes() for path in paths)}"
