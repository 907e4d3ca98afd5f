"""What a training run shows of itself: its status, its progress bar and its curves."""

import csv
import io
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from tqdm import tqdm

from pga.agent.agent import Agent
from pga.evaluation.scoring import Evaluation, Summary
from pga.evaluation.table import format_percent
from pga.runs.config import TrainConfig
from pga.runs.directories import RunDirectory
from pga.runs.identity import compute_digest, get_identity, get_identity_settings
from pga.runs.tensorboard import TensorBoardWriter
from pga.utils.files import write_text


@dataclass
class History:
    """It goes into every checkpoint, so that a resumed run has one unbroken record."""

    seconds: float = 0  # spent in updates
    curve: list[dict[str, Any]] = field(default_factory=list)  # a point for each validation
    valid: Summary = field(default_factory=dict)  # the latest


@dataclass
class RunLogger:
    config: TrainConfig
    directory: RunDirectory
    agent: Agent
    history: History
    total_steps: int
    reported_blockers: set[str] = field(default_factory=set)

    @contextmanager
    def open(self) -> Iterator[Self]:
        directory, steps = self.directory, self.agent.steps
        try:
            directory.begin(self.agent.config)
            with (
                TensorBoardWriter(
                    directory.path, "train", first_step=steps + 1 if steps else 0
                ) as self.writer,
                tqdm(
                    desc=directory.path.name[-30:],
                    total=self.total_steps,
                    initial=steps,
                    unit=" steps",
                    unit_scale=True,
                    smoothing=0.05,
                    mininterval=0.5,
                    disable=not self.config.progress,
                ) as self._bar,
            ):
                self._write_hparams()
                yield self
        except Exception as error:
            directory.record_failure(error)
            raise

    def _write_hparams(self) -> None:
        """TensorBoard merges runs that share a name, so the name has a digest of the whole path."""
        config, path = self.agent.config, self.directory.path.resolve()
        identity = get_identity(config, self.agent.inputs) | {"seed": None}
        settings = get_identity_settings(config) | {
            "group": compute_digest(sorted(identity.items()))[:8]
        }
        self.writer.hparams(
            f"{path.parent.name}/{path.name} #{compute_digest(str(path))[:6]}", settings
        )

    def updated(self, measures: dict[str, float]) -> None:
        self.writer.scalars(measures, self.agent.steps)
        self._bar.update(self.agent.steps - self._bar.n)

    def report(self, tag: str, message: str) -> None:
        """Print `message`, and keep it under `tag` in TensorBoard's Text tab."""
        tqdm.write(message)
        self.writer.write_text(tag, message, self.agent.steps)

    def report_blockers(self, blockers: Mapping[str, str]) -> None:
        """Say once why each part of the loop runs without a CUDA graph."""
        for name in sorted(blockers.keys() - self.reported_blockers):
            self.report("speed/uncaptured", f"Running {name} without CUDA graphs: {blockers[name]}")
            self.reported_blockers.add(name)

    def validated(self, evaluation: Evaluation) -> None:
        agent, history, summary = self.agent, self.history, evaluation.summary
        self.writer.evaluation(
            agent.environment, "valid", evaluation, agent.steps, self.config.rollouts
        )
        # The HParams tab shows the first few tags by name, and this is the one to sort by.
        self.writer.scalars({"objective": summary["completion_rate"]}, agent.steps)
        self._bar.set_postfix_str(
            f"valid {format_percent(summary['completion_rate'])}", refresh=False
        )
        self._bar.update(agent.steps - self._bar.n)

        point = {"steps": agent.steps, "seconds": round(history.seconds, 2)}
        history.valid = summary
        history.curve.append(
            point | {name: summary[name] for name in ("completion_rate", "path_ratio")}
        )
        rows, text = [history.curve[0], *(each.values() for each in history.curve)], io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        write_text(self.directory.curve, text.getvalue())

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """The run may end inside this."""
        self.directory.set_status("interrupted", steps=self.agent.steps)
        resume = (
            f"To resume, run the same command with {shlex.quote(f'run_dir={self.directory.path}')}"
        )
        tqdm.write(
            f"{'Saved' if self.agent.steps else 'Stopped'} at step {self.agent.steps:,}. {resume}"
        )
        yield
        self.directory.set_status("running")
