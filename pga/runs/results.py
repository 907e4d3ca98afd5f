"""The directory of one evaluation: its whole result, or what an interrupted one had finished."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pga.core.world import Environment
from pga.evaluation.episode_files import write_results
from pga.evaluation.scoring import Evaluation, Summary
from pga.execution.episodes import Result
from pga.runs.tensorboard import TensorBoardWriter
from pga.utils.errors import PgaError
from pga.utils.files import read_json, write_json
from pga.utils.outputs import MANIFEST, open_output, remove_outputs, starts_with

SUMMARY, EPISODES, REPLAYS, UNFINISHED = "summary.json", "episodes.jsonl", "replays", "unfinished"
REPLY_LOG = ".pga-replies.jsonl"


@contextmanager
def open_results(out: Path) -> Iterator[Path]:
    """Yield the directory for `save_results`. Its files replace the earlier result in `out`."""
    had_unlisted = not (out / MANIFEST).exists() and bool(_find_unlisted(out))
    with open_output(out, "an evaluation", [SUMMARY, EPISODES], _find_unlisted) as staging:
        yield staging
    for name in (REPLAYS, UNFINISHED):  # they describe episodes that have been replaced
        remove_outputs(out / name)
    for trace in out.glob(f"{REPLAYS}/*.txt") if had_unlisted else ():
        if starts_with(trace, "episode '") and trace.with_suffix(".gif").exists():
            trace.with_suffix(".gif").unlink()
            trace.unlink()
    (out / REPLY_LOG).unlink(missing_ok=True)


def save_results(
    directory: Path,
    environment: Environment,
    evaluations: Mapping[str, Evaluation],
    summaries: Mapping[str, Summary],
    rollout_count: int,
    step: int,
) -> None:
    results = (result for evaluation in evaluations.values() for result in evaluation.results)
    write_results(environment, results, directory / EPISODES)
    with TensorBoardWriter(directory, "eval") as writer:
        for name, evaluation in evaluations.items():
            writer.evaluation(environment, name, evaluation, step, rollout_count)
    write_json(directory / SUMMARY, summaries)


def save_unfinished(out: Path, environment: Environment, results: Sequence[Result]) -> Path:
    """Write the episodes that an interrupted evaluation had finished, and return their file."""
    with open_output(out / UNFINISHED, "an unfinished evaluation") as staging:
        write_results(environment, results, staging / EPISODES)
    return out / UNFINISHED / EPISODES


def _find_unlisted(out: Path) -> list[Path]:
    with suppress(PgaError, AttributeError):
        match list(read_json(out / SUMMARY).values()):
            case [{"completion_interval": _, "suite": _, "outcomes": _}, *_]:
                return [out / SUMMARY, out / EPISODES, *out.glob("events.out.tfevents.*.eval")]
    return []
