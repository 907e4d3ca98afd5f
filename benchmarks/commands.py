"""Whole processes, as a user starts them: seconds and peak memory."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from pga.utils.files import DATA, read_json


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # on Linux, never less than this process held when it started the command


def run(*arguments: object, repeats: int = 1) -> Cost:
    """The median cost of `pga ...`."""
    costs = []
    for _ in range(repeats):
        command, started = [sys.executable, "-m", "pga", *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if code := os.waitstatus_to_exitcode(status):
            raise subprocess.CalledProcessError(code, command)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        costs.append(Cost(time.perf_counter() - started, peak / 1e9))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def command_costs(directory: Path) -> dict[str, Cost]:
    example, long, results = (
        DATA / "programs/examples/trader.pga",
        directory / "long.pga",
        directory / "test",
    )
    long.write_text("".join(f"if env[Gold] > {n}:\n    goto({n}, 2)\n" for n in range(23_000)))
    run("eval", f"program={example}", f"out={directory / 'warm'}")
    costs = {
        "help": run("--help", repeats=5),
        "check": run("check", example, repeats=5),
        "check_1_mb": run("check", long),
        "train_help": run("train", "--help", repeats=3),
        "eval_one_program": run(
            "eval", f"program={example}", f"out={directory / 'one'}", repeats=3
        ),
        "eval_10000": run("eval", f"out={results}", repeats=3),
        "replay": run("replay", results, "test-complex-0499/9"),
        "report": run("report", results),
        "splits": run("splits"),
    }
    episodes = [json.loads(line) for line in (results / "episodes.jsonl").read_text().splitlines()]
    for count in (5_000, 50_000):
        file = directory / f"{count}.jsonl"
        lines = (json.dumps(episodes[7 * n % len(episodes)] | {"id": str(n)}) for n in range(count))
        file.write_text("\n".join(lines))
        costs[f"eval_file_{count}"] = run(
            "eval", f"episodes={file}", f"out={directory / str(count)}"
        )
    return costs


def measure_run(directory: Path, *overrides: str) -> dict[str, Any]:
    """Train and evaluate an agent, and return its costs and its scores on the test splits."""
    cost = run("train", f"run_dir={directory}", "progress=false", *overrides)
    status = read_json(directory / "status.json")
    speed = {
        "training_seconds": status["seconds"],
        "steps_per_second": status["steps"] / status["seconds"],
    }
    run("eval", f"checkpoint={directory}", f"out={directory / 'eval'}")
    summaries = read_json(directory / "eval/summary.json")
    scores = {
        f"{split}_{key}": summary[key]
        for split, summary in summaries.items()
        for key in ("completion_rate", "path_ratio")
    }
    return cost._asdict() | speed | scores
