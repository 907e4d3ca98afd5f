"""Runs the benchmarks, prints the figures and saves them as JSON."""

import argparse
import platform
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from tabulate import tabulate

from benchmarks import commands, environments, race
from pga.utils.devices import choose_precision
from pga.utils.files import write_json
from pga.utils.memory import keep_freed_memory

Figures = dict[str, Any]


def races(options: argparse.Namespace) -> Figures:
    times = {
        name: race.time_to(name, seeds=options.race_seeds if name != "sb3_stock" else 1)
        for name in race.CONTENDERS
    }
    ours = times["ours"]["seconds_to_99"]
    return {
        "time_to_99_vs_sb3": times["sb3"]["seconds_to_99"] / ours,
        "time_to_99_vs_sb3_stock": times["sb3_stock"]["seconds_to_99"] / ours,
        "time_to_99_seconds": ours,
        "time_to_94_seconds": times["ours"]["seconds_to_94"],
        "races": times,
    }


def ppo(options: argparse.Namespace) -> Figures:
    best = str(choose_precision("auto", torch.device("cpu"))).removeprefix("torch.")
    rates = {precision: race.throughput(precision) for precision in sorted({best, "float32"})}
    return {
        "ppo_vs_sb3": rates[best]["ours"] / rates[best]["sb3"],
        "ppo_vs_sb3_float32": rates["float32"]["ours"] / rates["float32"]["sb3"],
        "share_of_network_rate": rates[best]["ours"] / rates[best]["network_alone"],
        "ppo_steps_per_second": rates,
    }


def envs(options: argparse.Namespace) -> Figures:
    rates = environments.environment_rates()
    return {
        "env_vs_minigrid": rates["subtask_vector"] / rates["minigrid"],
        "env_steps_per_second": rates,
    }


def processes(options: argparse.Namespace) -> Figures:
    costs = commands.command_costs(options.directory)
    headline = {f"{name}_seconds": costs[name].seconds for name in ("eval_10000", "check", "help")}
    return headline | {"commands": {name: cost._asdict() for name, cost in costs.items()}}


def default_runs(options: argparse.Namespace) -> Figures:
    figures = measure_seeds(options, "default_run", "device=cpu")
    return figures | {"peak_memory_gb": max(run["gigabytes"] for run in figures["default_runs"])}


def gpu_runs(options: argparse.Namespace) -> Figures:
    if not torch.cuda.is_available():
        return {"gpu": None}
    commands.run(
        "train", f"run_dir={options.directory / 'warm-gpu'}", "total_steps=1"
    )  # fills caches
    figures = measure_seeds(options, "gpu_default_run")
    figures |= measure_seeds(options, "gpu_experiment_run", "experiment=gpu")
    return figures | {"gpu": torch.cuda.get_device_name()}


def measure_seeds(options: argparse.Namespace, name: str, *overrides: str) -> Figures:
    runs = [
        commands.measure_run(options.directory / name / f"seed={seed}", f"seed={seed}", *overrides)
        for seed in range(options.seeds)
    ]
    keys = (key for key in runs[0] if key != "gigabytes")
    means = {f"{name}_{key}": statistics.fmean(run[key] for run in runs) for key in keys}
    return means | {f"{name}s": runs}


PARTS: dict[str, Callable[[argparse.Namespace], Figures]] = {
    "commands": processes,
    "default": default_runs,
    "gpu": gpu_runs,
    "envs": envs,
    "ppo": ppo,
    "race": races,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=5, help="runs to train, of each kind")
    parser.add_argument("--race-seeds", type=int, default=5)
    parser.add_argument("--directory", type=Path, help="keep the runs in this new directory")
    options = parser.parse_args()

    keep_freed_memory()  # for the peers too
    machine = {
        "cpu": torch.cpu.get_capabilities().get("cpu_name"),
        "threads": torch.get_num_threads(),
    }
    figures: Figures = {
        "machine": machine | {"python": platform.python_version(), "torch": torch.__version__}
    }
    with tempfile.TemporaryDirectory() as scratch:
        options.directory = options.directory or Path(scratch) / "bench"
        options.directory.mkdir(parents=True)
        for name in options.only:
            part = PARTS[name](options)
            print(
                tabulate(
                    [row for row in part.items() if isinstance(row[1], float)], floatfmt=".5g"
                ),
                flush=True,
            )
            write_json(options.out, figures := figures | part)


main()
