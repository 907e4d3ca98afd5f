"""Finds an evaluated episode in a file of results."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pga.evaluation.episode_files import parse_episode
from pga.execution.episodes import Disturbance, Repair
from pga.execution.trace import Replay
from pga.utils.errors import PgaError, format_input, format_suggestion, format_unknown_name
from pga.utils.records import read_records
from pga.worlds import load_stored_environment


def load_replay(path: Path, episode_id: str | None = None) -> Replay:
    """Without an id: the first episode that failed, or else the first."""
    origin, record = _find(path, episode_id)
    environment = load_stored_environment(record, origin)
    actions, misread = record.get("actions"), record.get("misread", [])
    if not isinstance(actions, list):
        raise PgaError(f'{origin}: this episode has no "actions"; evaluate it first')
    if not isinstance(misread, list) or not all(isinstance(index, int) for index in misread):
        raise PgaError(f'{origin}: "misread" must be a list of whole numbers')
    for action in actions:
        if action not in environment.vocabulary.actions:
            raise PgaError(
                f"{origin}: {format_unknown_name('action', action, environment.vocabulary.actions)}"
            )
    try:
        repairs = TypeAdapter(list[Repair] | None).validate_python(record.get("repairs"))
        struck = TypeAdapter(list[Disturbance]).validate_python(record.get("disturbances", []))
    except ValidationError:
        raise PgaError(
            f'{origin}: "repairs" or "disturbances" is not as an evaluation writes it'
        ) from None
    gave_up = str(record.get("reason") or "it gave up") * (record.get("outcome") == "blocked")
    episode = parse_episode(environment, origin, record, {})
    outcome = str(record["outcome"]) if "outcome" in record else None
    return Replay(environment, episode, actions, misread, repairs, struck, gave_up, outcome)


def _find(path: Path, episode_id: str | None) -> tuple[str, dict[str, Any]]:
    ids = []
    for origin, record in read_records(path):
        failed = record.get("outcome", "completed") != "completed"
        if record["id"] == episode_id or (episode_id is None and failed):
            return origin, record
        ids.append(record["id"])
    if episode_id is None:
        return next(read_records(path))
    raise PgaError(
        f"{path}: no episode has the id {format_input(episode_id)}"
        f"{format_suggestion(episode_id, ids[:20_000])}"
    )
