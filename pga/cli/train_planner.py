"""`pga train-planner`."""

import argparse
import shlex

from pga.utils.errors import PgaError
from pga.utils.files import expand_user_path
lazy from pga.agent.planner_weights import train_planner
lazy from pga.worlds import load_environment


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga train-planner", description="Train the planner's perception and its learned chooser."
    )
    parser.add_argument(
        "out", type=expand_user_path, metavar="FILE", help="a new file for the weights"
    )
    parser.add_argument("--env", default="maze", help="the worlds to train on (default: maze)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--affordances",
        type=expand_user_path,
        metavar="FILE",
        help="triples to add to the world's own",
    )
    options = parser.parse_args(arguments)
    if options.out.exists():
        raise PgaError(f"{options.out} exists already; name a new file")

    added = [options.affordances] if options.affordances else []
    train_planner(load_environment(options.env), options.seed, added, print).save(options.out)
    files = [f"planner={options.out}", *(f"affordances={path}" for path in added)]
    print(f"Use it:   pga eval repair=true chooser=learned {shlex.join(files)}")
