"""Options that several commands have in common."""

import argparse

from pga.core.vocabulary import Vocabulary, load_vocabulary
from pga.utils.endpoint import DEFAULT_TIMEOUT, Endpoint
from pga.utils.errors import PgaError
from pga.utils.files import expand_user_path
lazy from pga.worlds import load_environment


def add_library(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--library",
        type=expand_user_path,
        default="behaviours",
        metavar="DIR",
        help="the directory of taught behaviours (default: behaviours)",
    )


def add_trust(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust",
        action="extend",
        type=lambda text: text.split(","),
        default=[],
        metavar="MODULE",
        help="a module outside pga that the stored file may import",
    )


def add_endpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--endpoint",
        metavar="URL",
        help="an OpenAI-compatible API, to translate in place of the grammar",
    )
    parser.add_argument("--model", help="the model's name there")
    parser.add_argument(
        "--endpoint-timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for one request (default: %(default)g)",
    )


def create_endpoint(options: argparse.Namespace) -> Endpoint | None:
    if bool(options.endpoint) != bool(options.model):
        raise PgaError("--endpoint and --model go together")
    if not 0 < options.endpoint_timeout < 1e6:
        raise PgaError(f"--endpoint-timeout must be above 0, not {options.endpoint_timeout}")
    if not options.endpoint:
        return None
    return Endpoint(options.endpoint, options.model, options.endpoint_timeout)


def load_selected_vocabulary(options: argparse.Namespace) -> Vocabulary:
    """That of `--env`. Mining's is had without importing a world, which is slow."""
    if not options.env:
        return load_vocabulary()

    return load_environment(options.env).vocabulary
