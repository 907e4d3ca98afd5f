"""The checkpoint format: tensors and plain data only, so it loads with `weights_only=True`."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from pga.runs.config import migrate_config
from pga.utils.errors import PgaError
from pga.utils.files import open_atomic, report_read_errors

KIND, PLANNER = "program-guided-agent", "program-guided-agent planner"
FORMATS = {KIND: 4, PLANNER: 1}


def copy_to_cpu(content: dict[str, Any]) -> dict[str, Any]:
    """Copy every tensor, since torch would save the whole of a buffer that one is a view of."""
    return tree_map_only(torch.Tensor, lambda tensor: tensor.to("cpu", copy=True), content)


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    write_tensors(path, KIND, content)


def load_checkpoint(path: Path) -> dict[str, Any]:
    content = read_tensors(path, KIND)
    if content["format"] < 4 and "perception" not in content:
        # Its episodes in progress index a curriculum that could leave the training programs.
        for rank in content.get("ranks", []):
            rank["tasks"] = {name: rank["tasks"][name] for name in ("streams", "episodes")}
            rank["restart_episodes"] = True
    return content | {"config": migrate_config(content["config"])}


def write_tensors(path: Path, kind: str, content: dict[str, Any]) -> None:
    # Through memory, because torch turns a full disk into an error that does not say so.
    buffer = io.BytesIO()
    torch.save({"kind": kind, "format": FORMATS[kind]} | copy_to_cpu(content), buffer)
    with open_atomic(path) as file:
        file.write(buffer.getbuffer())


def read_tensors(path: Path, kind: str) -> dict[str, Any]:
    with report_read_errors(path), path.open("rb") as file:
        try:
            # torch itself would load a flipped bit without a word.
            if zipfile.ZipFile(file).testzip():
                raise zipfile.BadZipFile
            file.seek(0)
            content = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # what damage raises depends on where in the file it is
            raise PgaError(f"{path}: the file is damaged, or is not a checkpoint") from None
    if not isinstance(content, dict) or content.get("kind") != kind:
        raise PgaError(f"{path}: this is not a checkpoint of {kind}")
    if content["format"] > FORMATS[kind]:
        raise PgaError(f"{path}: format {content['format']} needs a newer release of {KIND}")
    return content
