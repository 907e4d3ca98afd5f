"""The directory of the paper's comparison, and the evaluations that its table and plots need."""

from collections.abc import Callable, Iterator
from pathlib import Path

from joblib import Parallel, delayed

from pga.agent.evaluate import evaluate
from pga.runs.config import EvalConfig
from pga.runs.directories import RunDirectory, find_runs
from pga.runs.sweeps import count_available_cores
from pga.utils.files import read_json

AGENTS, ABLATIONS = "agents", "ablations"  # each is a sweep, in a directory of that name
PERCEIVING = ("modular", "concat")  # the agents whose answers can be flipped
NOISE = (0.01, 0.05, 0.1, 0.2)
MAX_WORKERS = 8  # evaluations take seconds, so more would only cost memory


def evaluate_comparison(directory: Path, say: Callable[[str], object] = print) -> None:
    """Makes the evaluations that are missing or out of date, one on each core."""
    configs = [
        config
        for sweep in (AGENTS, ABLATIONS)
        for run in find_runs(directory / sweep)
        if run.agent.exists()
        for config in _evaluations(run, sweep)
        if not _is_current(config, run)
    ]
    jobs = (delayed(evaluate)(config, say=str) for config in configs)
    workers = Parallel(min(count_available_cores(), MAX_WORKERS), return_as="generator")
    for number, out in enumerate(workers(jobs), 1):
        say(f"Evaluated {number} of {len(configs)}: {out}")


def _evaluations(run: RunDirectory, sweep: str) -> Iterator[EvalConfig]:
    expected: dict[str, dict[str, object]] = {"test": {}}  # which takes in test-complex
    if sweep == AGENTS:
        expected["test-short"] = {"split": "test-short", "rollouts": 0}
        for noise in NOISE if run.read_config()["agent"] in PERCEIVING else ():
            expected[f"noise-{noise}"] = {"split": "test", "perception_noise": noise, "rollouts": 0}
    for name, settings in expected.items():
        place = {"checkpoint": run.path, "out": run.path / "eval" / name}
        yield EvalConfig.from_dict(place | settings)


def _is_current(config: EvalConfig, run: RunDirectory) -> bool:
    """The summary is the last file that an evaluation writes."""
    path = Path(str(config.out)) / "summary.json"
    return path.exists() and all(
        summary["agent"]["fingerprint"] == run.read_status().get("fingerprint")
        for summary in read_json(path).values()
    )
