"""`pga splits`."""

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

lazy from tabulate import tabulate

from pga.utils.errors import PgaError
from pga.utils.files import expand_user_path
from pga.utils.outputs import open_output, starts_with
lazy from pga.evaluation.repairable import SUITES, write_repair_suites
lazy from pga.evaluation.splits import build_splits, get_split_specs, measure_suite
lazy from pga.evaluation.suites import generate_episodes, load_split
lazy from pga.worlds import load_environment


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga splits", description="Measure or rebuild the frozen program splits."
    )
    parser.add_argument("--env", default="standard", help="the preset (default: standard)")
    parser.add_argument(
        "--rebuild", type=expand_user_path, metavar="DIR", help="sample the splits afresh into DIR"
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="the sampler's; 0 gives the frozen splits"
    )
    parser.add_argument(
        "--repair", action="store_true", help="with --rebuild: the two repair suites, and no others"
    )
    options = parser.parse_args(arguments)

    environment, directory = load_environment(options.env), options.rebuild
    if not (environment.splits and environment.has_expert):
        raise PgaError(f"'{options.env}' has no program splits, or no expert to measure them by")
    if options.repair:
        if not directory:
            parser.error("--repair needs --rebuild")
        prefixes = {f"{split}-repair.jsonl": f"repair-{split}-" for split in SUITES}
        with _open_splits(directory, "the repair suites", prefixes) as staging:
            return write_repair_suites(environment, staging)
    if directory:
        prefixes = {f"{split}.jsonl": f'{split}-0000"' for split in get_split_specs(environment)}
        with _open_splits(directory, "the program splits", prefixes) as staging:
            build_splits(environment, staging, options.seed)
    rows = [
        {"split": split}
        | measure_suite(
            environment, generate_episodes(environment, load_split(environment, split, directory))
        )
        for split in get_split_specs(environment)
    ]
    print(tabulate(rows, "keys", floatfmt=".2f"))


def _open_splits(
    directory: Path, kind: str, id_prefixes: dict[str, str]
) -> AbstractContextManager[Path]:
    """`id_prefixes` has the start of each file's first id, which marks one without a manifest."""

    def find_unlisted(_: Path) -> list[Path]:
        starts = {directory / name: f'{{"id": "{prefix}' for name, prefix in id_prefixes.items()}
        return [path for path, start in starts.items() if starts_with(path, start)]

    return open_output(directory, kind, list(id_prefixes), find_unlisted)
