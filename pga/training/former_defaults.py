"""Lets the command that began a run under earlier defaults resume it."""

from contextlib import suppress
from typing import Any

from pga.runs.checkpoints import load_checkpoint
from pga.runs.config import TrainConfig
from pga.runs.directories import RunDirectory
from pga.runs.identity import DEFAULTS_INPUT
from pga.utils.errors import PgaError
from pga.utils.settings import flatten_settings

RELEASE = "0.4.0"
FORMER_DEFAULTS = {
    "total_steps": 32_000_000,
    "replays": 20,
    "ppo.minibatch": 8192,
    "ppo.muon_lr": 0.01,
    "ppo.muon_decay": 0.03,
    "ppo.gae_lambda": 0.95,
    "ppo.final_entropy": 0.04,
    "ppo.max_grad_norm": 0.5,
}


def find_former_defaults(config: TrainConfig, directory: RunDirectory) -> dict[str, Any]:
    """Return the former defaults of the run in `directory`, where `config` has the present ones."""
    with suppress(PgaError):  # resuming reports a damaged file
        saved = load_checkpoint(path) if (path := directory.latest_save()) else None
        if saved and (saved["format"] < 4 or DEFAULTS_INPUT in saved["inputs"]):
            stored, given = flatten_settings(saved["config"]), flatten_settings(config.model_dump())
            defaults = flatten_settings(TrainConfig().model_dump())
            return {
                key: value
                for key, value in FORMER_DEFAULTS.items()
                if stored[key] == value and given[key] == defaults[key]
            }
    return {}


def apply_settings(config: TrainConfig, settings: dict[str, Any]) -> TrainConfig:
    """Return `config` with `settings`, whose keys are dotted."""
    values = config.model_dump()
    for key, value in settings.items():
        group, _, name = key.rpartition(".")
        (values[group] if group else values)[name] = value
    return TrainConfig.from_dict(values)
