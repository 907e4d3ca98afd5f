"""What makes a run the run that it is: its settings, and the content of its inputs."""

import hashlib
from collections.abc import Mapping
from typing import Any

from pga.utils.settings import flatten_settings

# These decide where a run goes, how fast, and what it shows, so they may change when it resumes.
OPERATIONAL = (
    "run_dir",
    "device",
    "threads",
    "cuda_graphs",
    "ppo.compile",
    "checkpoint_every",
    "validations",
    "rollouts",
    "progress",
    "trust",
)
# Settings that only name an input, with the key of its digest. Checkpoints store these keys.
NAMED_INPUTS = {
    "programs": "the training programs",
    "valid": "the validation episodes",
    "init_from": "the initial weights",
}
DEFAULTS_INPUT = "the defaults"  # names the release that began a run, if its defaults differed


def get_identity_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of `config` that are not operational, under dotted keys."""
    settings = flatten_settings(config).items()
    return {key: _remove_scheme(key, value) for key, value in settings if key not in OPERATIONAL}


def get_identity(config: Mapping[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings and the `inputs`, without the name of any input that has a digest."""
    settings = get_identity_settings(config)
    named = {key for key, input_name in NAMED_INPUTS.items() if input_name in inputs}
    return {key: value for key, value in settings.items() if key not in named} | dict(inputs)


def list_changes(
    stored: Mapping[str, Any], config: Mapping[str, Any], inputs: Mapping[str, Any]
) -> list[str]:
    """Return a phrase for each difference between the checkpoint `stored` and this run.

    An earlier release recorded fewer inputs. Those that it lacks are compared by their names.
    """
    common_inputs = {name: inputs[name] for name in inputs if name in stored["inputs"]}
    if DEFAULTS_INPUT in stored["inputs"]:  # the settings show whatever differs
        common_inputs[DEFAULTS_INPUT] = stored["inputs"][DEFAULTS_INPUT]
    old, new = get_identity(stored["config"], stored["inputs"]), get_identity(config, common_inputs)
    changes = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        # A default that a later release has added is missing from the stored config.
        if before != after and (
            key in old or key.startswith(("practice.", "generator.", "sampler."))
        ):
            is_digest = key in stored["inputs"] and isinstance(before, str)
            changes.append(
                f"{key} changed" if is_digest else f"{key} was {before} and is now {after}"
            )
    return changes


def compute_digest(*values: object) -> str:
    """Return the SHA-256 of the text of `values`."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _remove_scheme(key: str, value: Any) -> Any:
    if key in NAMED_INPUTS and isinstance(value, str):
        return value.removeprefix("split:").removeprefix("bundled:")
    return value
