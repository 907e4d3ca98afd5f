"""The defaults of `agent=` and `practice=`, read without Hydra so that Python gets the same."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from pga.utils.files import DATA
from pga.utils.settings import merge_settings


@cache
def read_agent_presets() -> dict[str, dict[str, Any]]:
    directory = DATA / "configs" / "agent"
    files = {
        path.relative_to(directory).with_suffix("").as_posix(): path
        for path in sorted(directory.rglob("*.yaml"))
    }

    def read(name: str) -> dict[str, Any]:
        own = yaml.safe_load(files[name].read_text(encoding="utf-8"))
        base = own.pop("defaults", ["_self_"])[0]
        return own if base == "_self_" else merge_settings(read(base), own)

    return {name: read(name) for name in files}


@cache
def read_practice_recipe() -> dict[str, dict[str, list[float]]]:
    """Return `configs/practice.yaml`."""
    return yaml.safe_load((DATA / "configs" / "practice.yaml").read_text(encoding="utf-8"))


def get_recipe_practice(preset: str) -> dict[str, float]:
    """Return the options with which the default recipe trains on the unedited `preset`."""
    return {option: values[1] for option, values in read_practice_recipe().get(preset, {}).items()}


def get_default_practice(preset: str, options: Mapping[str, Any]) -> dict[str, float]:
    """Return the options that the default recipe widens, for a preset that has these `options`."""
    recipe = read_practice_recipe().get(preset, {})
    is_edited = any(options.get(option) != values[0] for option, values in recipe.items())
    return {} if is_edited else get_recipe_practice(preset)
