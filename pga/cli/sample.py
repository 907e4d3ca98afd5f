"""`pga sample`."""

import argparse
import json
import re
from typing import Any

import yaml

from pga.cli.next_commands import format_command
from pga.lang.sampler import SamplerConfig
from pga.utils.errors import PgaError, format_input, format_suggestion
from pga.utils.files import expand_user_path, write_text
from pga.utils.outputs import open_output
lazy from pga.evaluation.sampling import HELD_OUT_COUNT, sample_program_sets
lazy from pga.worlds import load_environment

USUAL_SETS = "train", "valid", "test"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga sample",
        description="Sample disjoint sets of programs: train, valid, test and any other "
        "that a setting names. valid follows the settings of train.",
        epilog=f"The keys of a set are {', '.join(SamplerConfig.model_fields)}.",
    )
    parser.add_argument(
        "out", type=expand_user_path, metavar="DIR", help="where each SET.jsonl goes"
    )
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="SET.KEY for one set, such as train.exclude=while test.require=while; "
        "sampler.KEY for all; env and generator.OPTION for the worlds",
    )
    options = parser.parse_args(arguments)

    env, groups = _parse_settings(options.settings)
    generator, common = groups.pop("generator", {}), groups.pop("sampler", {})
    inherited = {key: value for key, value in groups.get("train", {}).items() if key != "count"}
    groups["valid"] = inherited | groups.get("valid", {})
    configs = {}
    for name in dict.fromkeys([*USUAL_SETS, *groups]):
        if not name.startswith(USUAL_SETS) and (hint := format_suggestion(name, USUAL_SETS)):
            raise PgaError(f"the name of the set {name!r} looks like a typing slip{hint}")
        count = {} if name == "train" else {"count": HELD_OUT_COUNT}
        try:
            configs[name] = SamplerConfig.from_dict(count | common | groups.get(name, {}))
        except PgaError as error:
            raise PgaError(f"{name}: {error}") from None

    # Held-out sets go first, so that they do not depend on the settings of `train`.
    configs = {
        name: configs[name] for name in sorted(configs, key=lambda name: (name == "train", name))
    }
    environment = load_environment(env, options=generator)
    paths = {name: options.out / f"{name}.jsonl" for name in configs}
    with open_output(
        options.out, "the sampled programs", [path.name for path in paths.values()]
    ) as staging:
        for name, programs in sample_program_sets(environment, configs).items():
            lines = (json.dumps({"id": each.name, "program": each.source}) for each in programs)
            write_text(staging / paths[name].name, "".join(f"{line}\n" for line in lines))
    for name, config in configs.items():
        print(f"{paths[name]}: {config.count:,} programs")
    if not environment.has_expert:
        print(
            f"env={env} has no expert, so only a program's first subtask is known to be possible."
        )
    world = [each for each in options.settings if each.startswith(("env=", "generator."))]
    sets = f"programs={paths['train']}", f"valid={paths['valid']}"
    print(f"Train:     {format_command('train', *world, *sets)}")


def _parse_settings(settings: list[str]) -> tuple[str, dict[str, dict[str, Any]]]:
    """Return the value of `env`, and the other settings by the name before their dot."""
    env, groups = "standard", dict[str, dict[str, Any]]()
    for setting in settings:
        if setting.startswith("env="):
            env = setting.removeprefix("env=")
        elif match := re.fullmatch(r"([\w-]+)\.(\w+)=(.+)", setting):
            try:
                groups.setdefault(match[1], {})[match[2]] = yaml.safe_load(match[3])
            except yaml.YAMLError:
                raise PgaError(f"cannot read the value in {format_input(setting)}") from None
        else:
            raise PgaError(
                f"expected SET.KEY=VALUE, such as train.exclude=while, not {format_input(setting)}"
            )
    return env, groups
