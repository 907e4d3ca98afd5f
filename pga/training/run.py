"""A training run from its config: start or resume, train, validate, save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from pga.agent.agent import Agent
from pga.core.streams import derive_key
from pga.evaluation.scoring import Summary
from pga.perception.training import Examples, train_perception
from pga.rl.build import resolve_algorithm
from pga.rl.modes import DROPOUT_NOTE, has_dropout
from pga.runs.checkpoints import load_checkpoint
from pga.runs.config import TrainConfig, check_stored_config, list_class_names
from pga.runs.directories import (
    DirectoryConflictError,
    RunDirectory,
    find_bundled_agent,
    find_checkpoint,
)
from pga.runs.identity import DEFAULTS_INPUT, NAMED_INPUTS, list_changes
from pga.training.former_defaults import RELEASE, apply_settings, find_former_defaults
from pga.training.inputs import collect_inputs, load_training_data
from pga.training.logger import History, RunLogger
from pga.training.ranks import Ranks
from pga.training.trainer import Trainer, check_settings, create_trainer
from pga.utils.devices import (
    choose_device,
    choose_thread_count,
    seed_generators,
    use_deterministic_algorithms,
    use_side_stream,
    use_threads,
)
from pga.utils.errors import PgaError
from pga.utils.files import generate_directory_path
from pga.utils.memory import keep_freed_memory
from pga.utils.signals import HeldSignals
from pga.utils.trust import get_module_name, trust_modules

CURVE_POINTS = 500  # how many updates are logged, at most


@dataclass(frozen=True)
class Trained:
    agent: Agent
    run_dir: Path
    valid: Summary  # of the last validation
    skipped: bool  # the directory held this run, finished, already


def train(config: TrainConfig, slot: int = 0) -> Trained:
    """Trains an agent, or carries on with the same run if `config.run_dir` holds it.

    Among runs that share a machine's GPUs, `slot` says which this one is.
    """
    trust_modules(
        [*config.trust, *map(get_module_name, list_class_names(config.model_dump(), True))]
    )
    ranks = Ranks.from_environment()
    device = choose_device(config.device, slot + ranks.local)
    with ranks.joined(device), configure_process(config, ranks, device):
        directory = RunDirectory(
            ranks.gather(config.run_dir or str(generate_directory_path("runs")))[0]
        )
        former = ranks.gather(find_former_defaults(config, directory) if ranks.leads else {})[0]
        run = _Run(apply_settings(config, former) if former else config, directory, ranks, device)
        if former:
            run.agent.inputs[DEFAULTS_INPUT] = RELEASE
            settings = " ".join(f"{key}={value}" for key, value in former.items())
            print(f"{directory.path} keeps the defaults of {RELEASE}, which began it: {settings}")
        with directory.locked() if ranks.leads else nullcontext():
            return run.finish(ranks.gather(run.read_saved() if ranks.leads else None)[0])


class _Run:
    def __init__(
        self, config: TrainConfig, directory: RunDirectory, ranks: Ranks, device: torch.device
    ) -> None:
        """Refuses bad input before anything is written."""
        self.config = config
        self.directory = directory
        self.ranks = ranks
        self.agent = _first_agent(config, directory).to(device)
        check_settings(config, self.agent)
        environment = self.agent.environment
        algorithm_class, settings = resolve_algorithm(config.algorithm)
        self.agent.config["algorithm"] |= settings
        self.programs, self.valid = load_training_data(environment, config)
        self.agent.check_sees(self.valid)
        self.agent.inputs |= collect_inputs(
            self.agent, self.programs, self.valid, ranks.size, algorithm_class
        )
        self.history = History()

    def read_saved(self) -> dict[str, Any] | None:
        """The latest save in the directory, which must be of this very run."""
        if not (path := self.directory.latest_save()):
            return None
        try:
            saved = load_checkpoint(path)
        except PgaError as error:
            raise DirectoryConflictError(
                f"{error}; move it away, or choose another run_dir"
            ) from None
        changes = list_changes(saved, self.agent.config, self.agent.inputs)
        if changes:
            raise DirectoryConflictError(
                f"{self.directory.path} holds a different run: {'; '.join(changes)}. "
                "Choose another run_dir, with init_from= to start from these weights."
            )
        return saved

    def finish(self, saved: dict[str, Any] | None) -> Trained:
        agent, directory, leads = self.agent, self.directory, self.ranks.leads
        if saved:
            agent.take_weights(saved, directory.path)
            agent.steps, self.history = saved["steps"], History(**saved["history"])
        skipped = saved is not None and "ranks" not in saved
        if not skipped:
            trainer = create_trainer(self.config, agent, self.programs, self.ranks)
            if saved:
                trainer.load_state_dict(saved["ranks"][self.ranks.rank])
            book = RunLogger(self.config, directory, agent, self.history, trainer.total_steps)
            with HeldSignals() as signals, book.open() if leads else nullcontext() as logger:
                self._train(trainer, logger, signals)
        if leads:
            inputs = saved["inputs"] if saved and skipped else agent.inputs
            details = {"fingerprint": agent.fingerprint(), "inputs": inputs}
            directory.set_status("finished", **details, **self.history.curve[-1])
        return Trained(agent, directory.path, self.history.valid, skipped)

    def _train(self, trainer: Trainer, logger: RunLogger | None, signals: HeldSignals) -> None:
        """Only the leading rank has a logger."""
        config, agent, total = self.config, self.agent, trainer.total_steps
        if logger and has_dropout(agent.policy):
            logger.report("policy/dropout", DROPOUT_NOTE)
        if agent.steps == 0:
            self._train_perception(trainer, logger, signals)

        while agent.steps < total:
            started = time.perf_counter()
            measures = trainer.update()
            self.history.seconds += (took := time.perf_counter() - started)
            if logger:
                logger.report_blockers(trainer.algorithm.recorder.blockers)
            if logger and trainer.just_passed(total // CURVE_POINTS):
                logger.updated(
                    measures | {"speed/steps_per_second": trainer.steps_per_update / took}
                )
            if agent.steps == total and config.perception.visited_share and agent.perception:
                self._train_perception(trainer, logger, signals, trainer.record_visited_states())
            if logger and (
                trainer.just_passed(total // config.validations) or agent.steps == total
            ):
                self._check_weights()
                logger.validated(agent.evaluate(self.valid))

            stopping = self.ranks.any(bool(signals.pending))
            if stopping or trainer.just_passed(config.checkpoint_every):
                self._save(self.directory.checkpoint, ranks=self.ranks.gather(trainer.state_dict()))
            if stopping:
                self._stop(logger, signals)
        self._save(self.directory.agent)

    def _train_perception(
        self,
        trainer: Trainer,
        logger: RunLogger | None,
        signals: HeldSignals,
        visited: Examples | None = None,
    ) -> None:
        if not (model := self.agent.perception):
            return
        config, first_step = self.config.perception, self.config.perception.steps if visited else 0
        arguments = trainer.environment, config, self.config.seed, trainer.capture_mode, visited
        for step, metrics in train_perception(model, *arguments):
            if logger:
                logger.writer.scalars(metrics, first_step + step, prefix="perception/")
            if not visited and self.ranks.any(bool(signals.pending)):
                self._stop(logger, signals)  # resuming trains perception afresh

    def _stop(self, logger: RunLogger | None, signals: HeldSignals) -> None:
        with logger.interrupted() if logger else nullcontext():
            self.ranks.any(False)  # no rank leaves before the save is on disk
            signals.deliver()

    def _check_weights(self) -> None:
        if name := self.agent.find_non_finite_weight():
            raise PgaError(
                f"{name} stopped being finite by step {self.agent.steps:,}, and nothing more was "
                "saved; a lower learning rate may help"
            )

    def _save(self, path: Path, **training: object) -> None:
        self._check_weights()
        if self.ranks.leads:
            self.agent.save(path, history=vars(self.history), **training)


def _first_agent(config: TrainConfig, directory: RunDirectory) -> Agent:
    """With `init_from`, the network is that agent's unless the config says otherwise."""
    values = config.model_dump()
    if not config.init_from:
        return Agent.untrained(values)
    # A run that has saved no longer needs the file that it started from.
    is_bundled, own_save = bool(find_bundled_agent(config.init_from)), directory.latest_save()
    has_parent = is_bundled or Path(config.init_from).exists()
    path = own_save if own_save and not has_parent else find_checkpoint(config.init_from)
    parent = load_checkpoint(path)
    check_stored_config({key: parent["config"][key] for key in ("policy", "perception")}, path)
    if parent["config"]["perception"]["network"] and not config.perception.network:
        chosen = config.perception.model_dump(exclude_defaults=True)
        values["perception"] = parent["config"]["perception"] | chosen
    chosen = config.policy.model_dump(exclude_defaults=True)
    inherited, kind = parent["config"]["policy"], parent["config"]["agent"]
    if "perception" not in parent and "network" not in chosen:
        raise PgaError(f"init_from={config.init_from} is an end-to-end agent; add agent={kind}")
    if (network := chosen.get("network", inherited["network"])) != inherited["network"]:
        raise PgaError(f"init_from={config.init_from} is a {inherited['network']}, not a {network}")
    agent = Agent.untrained(values | {"policy": inherited | chosen})
    agent.take_weights(parent, config.init_from)
    # A bundled agent goes by its name, so that a run from it still resumes in a later release.
    key = NAMED_INPUTS["init_from"]
    if has_parent and not is_bundled:
        agent.inputs[key] = agent.fingerprint()
    elif not is_bundled and key in parent["inputs"]:
        agent.inputs[key] = parent["inputs"][key]
    return agent


@contextmanager
def configure_process(config: TrainConfig, ranks: Ranks, device: torch.device) -> Iterator[None]:
    """Set the threads and the random state, and restore them after: sweep jobs share a process."""
    keep_freed_memory()
    with (
        use_threads(choose_thread_count(config.threads, ranks.local_size)),
        use_deterministic_algorithms(device),
        use_side_stream(device),
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
    ):
        seed_generators(device, derive_key("torch", config.seed, ranks.rank))
        yield
