"""Writes TensorBoard's event files, with animated rollouts and one HParams entry for each run."""

import os
import re
import struct
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import google_crc32c
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb

from pga.core.world import Environment
from pga.evaluation.scoring import Evaluation, select_rollouts
from pga.execution.animation import render_gif
from pga.execution.episodes import Result
from pga.execution.trace import Replay
from pga.utils.files import report_write_errors

MAX_FRAMES = 100
MAX_TEXT = 5_000


class TensorBoardWriter:
    """Writes at once and in the calling thread, so a checkpoint is never ahead of its curves."""

    def __init__(self, directory: Path, job: str, first_step: int = 0) -> None:
        """TensorBoard drops what earlier files in `directory` hold from `first_step` on."""
        self.path = directory / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}.{job}"
        with report_write_errors(self.path):
            directory.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("wb")
        self._write(file_version="brain.Event:2")
        if job == "train":
            self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with report_write_errors(self.path):
            self._file.close()

    def scalars(self, values: Mapping[str, float], step: int, prefix: str = "") -> None:
        tagged = [
            Summary.Value(tag=prefix + tag, simple_value=value) for tag, value in values.items()
        ]
        self._write(step=step, summary=Summary(value=tagged))

    def write_text(self, tag: str, text: str, step: int) -> None:
        self._write(step=step, summary=text_pb(tag, _fenced(text[:MAX_TEXT])))

    def hparams(self, name: str, settings: Mapping[str, Any]) -> None:
        plain = {
            key: value if isinstance(value, int | float) else _encodable(str(value))
            for key, value in settings.items()
        }
        self._write(summary=hparams_pb(plain, trial_id=_encodable(name)))

    def evaluation(
        self, environment: Environment, name: str, evaluation: Evaluation, step: int, rollouts: int
    ) -> None:
        summary, name = evaluation.summary, re.sub(r"[^\w.-]", "_", name)
        values = {f"{name}/completion": summary["completion_rate"]}
        if summary["path_ratio"] is not None:
            values[f"{name}/path_ratio"] = summary["path_ratio"]
        for outcome, count in summary["outcomes"].items():
            values[f"{name}_outcomes/{outcome}"] = count / summary["episodes"]
        for group in ("subtasks", "queries"):
            values |= {
                f"{name}_{group}/{kind}": tally["rate"] for kind, tally in summary[group].items()
            }
        self.scalars(values, step)
        self._rollouts(
            environment, f"{name}_rollouts", select_rollouts(evaluation.results, rollouts), step
        )

    def _rollouts(
        self, environment: Environment, tag: str, results: Sequence[Result], step: int
    ) -> None:
        # `add_video` logs nothing with today's moviepy, but an image that is a GIF plays.
        for number, result in enumerate(results, 1):
            gif = render_gif(Replay.of(environment, result), MAX_FRAMES)
            width, height = int.from_bytes(gif[6:8], "little"), int.from_bytes(gif[8:10], "little")
            image = Summary.Image(
                width=width, height=height, colorspace=3, encoded_image_string=gif
            )
            self._write(
                step=step,
                summary=Summary(value=[Summary.Value(tag=f"{tag}/{number}", image=image)]),
            )
            caption = "\n".join(
                [result.episode.id, result.verdict, "", *result.episode.program.lines]
            )
            self.write_text(f"{tag}/{number}/text", caption, step)

    def _write(self, **fields: Any) -> None:
        event = Event(wall_time=time.time(), **fields).SerializeToString()
        with report_write_errors(self.path):
            self._file.write(_add_checksum(struct.pack("<Q", len(event))) + _add_checksum(event))
            self._file.flush()


def _add_checksum(data: bytes) -> bytes:
    """Append the masked CRC of a TFRecord. TensorBoard's own takes 0.3 s for each megabyte."""
    crc = google_crc32c.value(data)
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _fenced(text: str) -> str:
    """TensorBoard reads text as Markdown. Nothing can close a fence longer than its own runs."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))
    return f"{fence}\n{_encodable(text)}\n{fence}"


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
