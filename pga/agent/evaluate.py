"""An evaluation from its config: which agents, which episodes, and the files that it leaves."""

import shlex
import textwrap
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pga.agent.repair import make_planning
from pga.agent.selection import Suites, load_suites
from pga.core.protocols import Controller, Perceiver
from pga.core.world import Environment, EnvironmentSpec
from pga.evaluation.scoring import run_suite
from pga.evaluation.table import format_summary_table
from pga.execution.episodes import Episode, Result
from pga.execution.references import Expert, Oracle, Random
from pga.execution.runner import ControllerFactory
from pga.repair.reply_log import ReplyLog
from pga.runs.config import EvalConfig, TrainConfig, list_class_names
from pga.runs.directories import (
    RunDirectory,
    find_checkpoint,
    find_directory,
    find_runs,
    get_results_parent,
)
from pga.runs.results import EPISODES, REPLY_LOG, open_results, save_results, save_unfinished
from pga.utils.endpoint import EndpointError
from pga.utils.errors import PgaError
from pga.utils.files import generate_directory_path
from pga.utils.memory import keep_freed_memory
from pga.utils.trust import get_module_name, trust_modules
from pga.worlds import load_environment
lazy from pga.agent.agent import Agent, load_agent
lazy from pga.utils.devices import choose_device, use_threads

MODEL_BATCH_SIZE = 16  # the episodes of a batch finish together, and a model is slow
REPAIR_RULES = 2  # the version of the judge's rules for repairs; a summary without it has 1
Say = Callable[[str], object]


def evaluate(config: EvalConfig, say: Say = print) -> Path:
    """Evaluate one agent, or every finished run of a sweep, and return the results' directory.

    Raises:
        PgaError: Also if some runs of a sweep were bad. The others have been evaluated by then.
    """
    keep_freed_memory()
    trust_modules([*config.trust, *map(get_module_name, list_class_names({"env": config.env}))])
    # The references need no agent, but take their env from one that is named.
    named = config.checkpoint != EvalConfig().checkpoint
    needs_agent = named or "learned" in (config.policy, config.perceiver)
    out = Path(config.out or generate_directory_path(get_results_parent(config.checkpoint)))
    if (out / EPISODES).resolve() in (Path(path).resolve() for path in config.episodes or ()):
        raise PgaError(f"out={out} would overwrite the episode file that is being read")

    config = config.model_copy(update={"out": str(out)})
    directory = find_directory(config.checkpoint)
    with use_threads(config.threads) if config.threads and needs_agent else nullcontext():
        if (
            directory
            and not RunDirectory(directory).status.exists()
            and (runs := find_runs(directory))
        ):
            _evaluate_sweep(config, directory, runs, out, say)
        else:
            _evaluate_one(config, config.checkpoint if needs_agent else None, out, {}, say)
    return out


def _evaluate_sweep(
    config: EvalConfig, directory: Path, runs: list[RunDirectory], out: Path, say: Say
) -> None:
    suites: dict[EnvironmentSpec, Suites] = {}  # by environment, shared between the runs
    failures, skipped_count = defaultdict[str, list[Path]](list), 0
    for run in runs:
        try:
            if not run.agent.exists() and (state := run.read_status()["state"]) != "finished":
                say(f"Skipping {run.path}, which is {state}.\n")
                skipped_count += 1
            else:
                _evaluate_one(config, run.agent, out / run.path.relative_to(directory), suites, say)
        except BrokenPipeError:
            raise
        except Exception as error:  # a user's network can raise anything
            failures[str(error) if isinstance(error, PgaError) else repr(error)].append(run.path)
    if skipped_count == len(runs):
        raise PgaError(f"{directory}: none of its {len(runs)} runs has finished")
    if failed_count := sum(map(len, failures.values())):
        lines = [f"{failed_count} of {len(runs)} runs could not be evaluated:"]
        for message, paths in failures.items():
            lines += [*(f"  {path}" for path in paths), textwrap.indent(message, "    ")]
        if failed_count + skipped_count < len(runs):
            lines.append(f"The results of the others are in {out}")
        raise PgaError("\n".join(lines))


def _evaluate_one(
    config: EvalConfig,
    checkpoint: str | Path | None,
    out: Path,
    known: dict[EnvironmentSpec, Suites],
    say: Say,
) -> None:
    agent, about = _load(config, checkpoint, say) if checkpoint else (None, None)
    own: dict[str, Any] = (
        agent.config if agent and not config.env else {"env": TrainConfig().env, "generator": {}}
    )
    name, options = config.env or own["env"], own["generator"] | config.generator
    environment = load_environment(name, options=options)
    if agent and agent.environment.vocabulary != environment.vocabulary:
        raise PgaError(
            f"env={environment.name} is another world than '{agent.config['env']}', "
            f"which {checkpoint} was trained on"
        )
    if environment.spec not in known:
        known[environment.spec] = load_suites(config, environment)
    suites = known[environment.spec]

    controller: Controller | ControllerFactory = Expert() if config.policy == "expert" else Random()
    actions = "shortest paths" if config.policy == "expert" else "sampled"
    if agent and config.policy == "learned":
        agent.check_sees([episode for suite in suites.values() for episode in suite])
        controller = agent.controller(config.greedy)
        actions = "greedy" if config.greedy else "sampled"
    simulator = load_environment(name, agent.config["observation"] if agent else "symbols", options)
    if agent and config.policy == "learned" and not agent.policy.takes_any_map:
        simulator = agent.environment  # which pads each map to the size that the network takes
    perceiver, perception = _perceiver(config, agent)
    method: dict[str, Any] = {
        "env": environment.name,
        "policy": config.policy,
        "perception": perception,
        "actions": actions,
    }
    if options:
        method["generator"] = options
    noise = config.perception_noise
    flipped = f"; {noise:.1%} of answers flipped" if noise else ""
    asks_model = config.chooser == "llm"
    reply_log = ReplyLog(out / REPLY_LOG) if asks_model else None
    planner = make_planning(config, simulator, perceiver, reply_log)
    if planner:
        given = config.chooser, config.model, config.planner, config.affordances
        method["repair"] = " ".join(filter(None, given))
    if config.disturbances:
        if perceiver is None:
            raise PgaError("disturbances= needs a modular agent")
        method["disturbances"] = config.disturbances
    say("; ".join(f"{key}: {value}" for key, value in method.items()) + flipped)

    finished: list[Result] = []
    with open_results(out) as staging, _keep_finished(config, out, environment, finished, say):
        evaluations = {
            name: run_suite(
                simulator,
                suite,
                controller,
                perceiver,
                config.seed,
                min(config.batch_size, MODEL_BATCH_SIZE) if asks_model else config.batch_size,
                noise,
                planner,
                config.disturbances,
                finished.extend,
            )
            for name, suite in suites.items()
        }
        details = method | config.model_dump(include={"perception_noise", "greedy", "seed"})
        details |= {
            "agent": about,
            "files": [*(config.episodes or ()), *(config.program or ())],
            "generator": options,
        } | ({"repair_rules": REPAIR_RULES} if planner else {})
        summaries = {
            name: evaluations[name].summary | details | _describe_suite(suite, agent)
            for name, suite in suites.items()
        }
        step = agent.steps if agent else 0
        save_results(staging, environment, evaluations, summaries, config.rollouts, step)
    say(f"\n{format_summary_table(summaries)}\n")


@contextmanager
def _keep_finished(
    config: EvalConfig, out: Path, environment: Environment, finished: list[Result], say: Say
) -> Iterator[None]:
    """Save the `finished` episodes of a model chooser, if its evaluation fails or is stopped."""
    try:
        yield
    except EndpointError, KeyboardInterrupt:
        if config.chooser == "llm" and (out / REPLY_LOG).exists():
            path = save_unfinished(out, environment, finished)
            say(
                f"{len(finished):,} finished episodes are in {path}, and every reply is kept. To "
                f"resume, run the same command with {shlex.quote(f'out={config.out}')}"
            )
        raise


def _perceiver(config: EvalConfig, agent: Agent | None) -> tuple[Perceiver | None, str]:
    """With its name."""
    if agent and not agent.perception and "learned" in (config.policy, config.perceiver):
        if config.policy != "learned" or config.perception_noise:
            raise PgaError(
                f"{config.checkpoint}: agent={agent.config['agent']} is end to end, so it has no "
                "perception to evaluate or to add noise to"
            )
        return None, "none"
    if agent and config.perceiver == "learned":
        return agent.perceiver(), "learned"
    return Oracle(), "oracle"


def _load(config: EvalConfig, checkpoint: str | Path, say: Say) -> tuple[Agent, dict[str, Any]]:
    path = find_checkpoint(checkpoint)
    agent = load_agent(path).to(choose_device(config.device))
    made = agent.config
    unfinished = (
        f" of {made['total_steps']:,} (unfinished)" if agent.steps < made["total_steps"] else ""
    )
    say(
        f"Loaded {path}: trained on {made['env']} with seed {made['seed']} "
        f"for {agent.steps:,} steps{unfinished}"
    )
    return agent, {
        "path": str(path),
        "fingerprint": agent.fingerprint(),
        "steps": agent.steps,
        "config": made,
        "inputs": agent.inputs,
    }


def _describe_suite(episodes: list[Episode], agent: Agent | None) -> dict[str, Any]:
    """The digest tells apart suites that have the same name."""
    content = ascii([(episode.program.canonical, episode.world) for episode in episodes])
    programs = [episode.program for episode in episodes]
    return {
        "suite": f"{zlib.crc32(content.encode()):08x}",
        "programs_trained_on": agent.count_trained_programs(programs) if agent else None,
    }
