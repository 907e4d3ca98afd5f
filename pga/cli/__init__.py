"""The `pga` command. Each subcommand imports what it needs when it runs, so that all start fast."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from pga.utils.errors import PgaError

COMMANDS = {
    "train": ("training", "train an agent, or a sweep of them with -m"),
    "eval": ("evaluation", "evaluate an agent on held-out programs or on your own"),
    "check": ("check", "report every fault in program files"),
    "replay": ("replay", "turn an evaluated episode into a GIF and a text trace"),
    "report": ("report", "tables and learning curves for runs and sweeps"),
    "reproduce": ("reproduce", "train and evaluate the paper's seven agents, and the ablations"),
    "compare": ("compare", "turn those runs into the paper's table and plots"),
    "train-planner": ("train_planner", "train the networks that repair=true uses"),
    "translate": ("translate", "print the program for an instruction in English"),
    "do": ("do", "carry out an instruction in English, and save the rollout"),
    "library": ("library", "list, show or remove the behaviours that the agent was taught"),
    "describe": ("describe", "word a program as an English instruction"),
    "sample": ("sample", "sample your own training and held-out sets of programs"),
    "splits": ("splits", "measure or rebuild the frozen program splits"),
    "gpu-check": ("gpu_check", "test that a GPU agrees with the CPU and learns, and time it"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser("pga", description="Train RL agents that follow programs.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, purpose) in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    is_completing = arguments[:1] == ["-sc"] and "COMP_LINE" in os.environ  # Hydra's script asks
    if is_completing and not (arguments := _redirect_completion(arguments)):
        return 0

    # Imports and episodes are millions of objects that stay; looking them over is a waste.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        try:
            command = parser.parse_args(arguments[:1]).command
            importlib.import_module(f"pga.cli.{COMMANDS[command][0]}").main(arguments[1:])
        finally:
            sys.stdout.flush()  # argparse ignores a closed pipe, and leaves its text buffered
    except PgaError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _redirect_completion(query: list[str]) -> list[str]:
    """Return the arguments with which Hydra completes `COMP_LINE`, or none if it cannot."""
    match os.environ["COMP_LINE"].lstrip().split(" ", 2):
        case [_, "train" | "eval" as command, rest]:
            os.environ["COMP_LINE"] = f"pga {rest}"
            return [command, *query]
        case [_, prefix]:
            print(*(name for name in COMMANDS if name.startswith(prefix)))
    return []
