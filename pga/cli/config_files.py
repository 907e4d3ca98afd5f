"""Takes the settings of a plain YAML file, such as a run's `config.yaml`, in place of defaults."""

import argparse
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from pga.cli.hydra_arguments import get_override, get_overrides
from pga.perception.config import PerceptionConfig
from pga.runs.config import check_stored_config, list_class_names, migrate_config
from pga.runs.directories import RunDirectory
from pga.runs.presets import get_recipe_practice
from pga.utils.errors import PgaError
from pga.utils.files import DATA, read_text
from pga.utils.trust import get_module_name, trust_modules


def take_config_file(
    app: str, options: argparse.Namespace, defaults: dict[str, Any]
) -> dict[str, Any]:
    """Return the settings of the plain file that `options` name, and remove it from `options`.

    As Hydra's primary config, it would lack the defaults, the config groups and the setup of the
    directories. A file with a `defaults` list composes those itself, and is left to Hydra.
    """
    path = _find_file(app, options)
    content: Any = OmegaConf.create(read_text(path, 1_000_000)) if path else {}
    if path and not OmegaConf.is_dict(content):
        raise PgaError(f"{path}: a config is a mapping of settings")
    run = RunDirectory(path.parent) if path else None
    is_stored = bool(run and path == run.config and (run.has_status() or run.latest_save()))
    if is_stored and content.keys() & {"defaults", "hydra"}:
        raise PgaError(f"{path}: a run's config cannot have the key `defaults` or `hydra`")
    if not path or "defaults" in content:
        if path:
            options.config_name = path.stem if path.name == "config.yaml" else options.config_name
        if options.config_path and not options.config_dir:
            options.config_dir = str(DATA / "configs")
        return {}

    options.config_path = options.config_name = None
    settings: Any = OmegaConf.to_container(content)
    settings.pop("trust", None)  # only the user can give it
    if is_stored:
        settings = migrate_config(settings)
        _remove_derived_settings(settings, options)
    named = get_overrides(options)
    trusted = (get_override(options, "trust") or "").strip("[]'\"").split(",")
    trust_modules(filter(None, [*trusted, *map(get_module_name, list_class_names(named, True))]))
    resolved: Any = OmegaConf.to_container(OmegaConf.merge(defaults, settings), resolve=True)
    check_stored_config(resolved, path, trains=True)

    agent, given_agent = settings.get("agent", "modular"), get_override(options, "agent")
    if given_agent is None and agent != "modular":
        options.overrides = [f"agent={agent}", *options.overrides]
    elif "agent" in settings and given_agent not in (None, agent):
        raise PgaError(
            f"{path} is for agent={agent}, and would hide the settings of agent={given_agent}"
        )
    return dict(settings)


def _remove_derived_settings(settings: dict[str, Any], options: argparse.Namespace) -> None:
    """Remove what a run filled in by itself, where the command line changes what it came from."""
    settings.pop("run_dir", None)
    recipe = get_recipe_practice(settings.get("env", ""))
    if recipe and settings.get("practice") == recipe:
        settings["practice"] = None
    for group, key in ("algorithm", "name"), ("policy", "network"), ("perception", "network"):
        name = get_override(options, f"{group}.{key}") or get_override(options, group)
        if name and name != settings.get(group, {}).get(key):
            shared = PerceptionConfig.model_fields if group == "perception" else ()
            settings[group] = {
                each: value for each, value in settings.get(group, {}).items() if each in shared
            }


def _find_file(app: str, options: argparse.Namespace) -> Path | None:
    name = (options.config_name or "").removesuffix(".yaml")
    if options.config_path:
        candidates = [
            Path(options.config_path, f"{each}.yaml")
            for each in ([name] if name else [app, "config"])
        ]
    elif name and not (DATA / "configs" / f"{name}.yaml").is_file():
        candidates = [Path(options.config_dir or "", f"{name}.yaml")]
    else:
        return None
    return next((path for path in candidates if path.is_file()), None)
