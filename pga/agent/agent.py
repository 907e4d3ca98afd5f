"""An agent: a policy and a perception network, with the config that made them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from pga.agent.executor import Executor
from pga.agent.repair import make_planning
from pga.core.arrays import Array
from pga.core.instructed import Instruction
from pga.core.streams import derive_key
from pga.core.world import Environment, Layout
from pga.evaluation.episode_files import read_world
from pga.evaluation.scoring import Evaluation, run_suite
from pga.evaluation.suites import list_split_files, load_split
from pga.execution.episodes import Episode, Result
from pga.execution.runner import ControllerFactory
from pga.lang.english import describe
from pga.lang.program import Program, digest_programs, parse
from pga.lang.tokens import tokenize_english, tokenize_program
from pga.nets import EndToEndPolicy, PlanningPolicy, Policy, RecurrentPolicy
from pga.nets.build import build_policy
from pga.nets.controller import (
    LearnedController,
    PlanningControllerFactory,
    RecurrentControllerFactory,
)
from pga.perception.build import build_perception
from pga.perception.perceiver import LearnedPerceiver
from pga.runs.checkpoints import load_checkpoint, save_checkpoint
from pga.runs.config import RepairConfig, check_stored_config
from pga.runs.directories import find_checkpoint
from pga.runs.identity import NAMED_INPUTS
from pga.runs.presets import get_default_practice
from pga.utils.errors import DataError, PgaError
from pga.utils.settings import flatten_settings
from pga.utils.trust import trust_modules
from pga.worlds import load_environment

MAX_TOKENS = 2_048


@dataclass
class Agent:
    config: dict[str, Any]  # a `TrainConfig` as plain data, with every option of the network
    environment: Environment
    policy: Policy
    perception: nn.Module | None  # an end-to-end agent has none
    steps: int = 0
    inputs: dict[str, Any] = field(default_factory=dict)  # of the run that trained it
    trained_programs: Array | None = None  # the `hash_programs` of all that it has trained on

    @staticmethod
    def untrained(config: dict[str, Any]) -> Agent:
        environment = load_environment(config["env"], config["observation"], config["generator"])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_key("weights", config["seed"]))
            network = {"network": config["policy"]["network"] or environment.policy}
            policy, options = build_policy(environment.spaces, config["policy"] | network)
            perception, perception_options = build_perception(environment, config["perception"])
        practice = config["practice"] if config["practice_worlds"] else {}
        if practice is None and config["generator"]:  # the user has said which worlds
            practice = {}
        elif practice is None:
            practice = get_default_practice(environment.name, environment.get_options())
        config = config | {
            "policy": options,
            "perception": perception_options,
            "practice": practice,
        }
        end_to_end = isinstance(policy, EndToEndPolicy)
        return Agent(config, environment, policy, None if end_to_end else perception)

    @property
    def modules(self) -> dict[str, nn.Module]:
        return {"policy": self.policy} | (
            {"perception": self.perception} if self.perception else {}
        )

    def instruction(self, program: Program, seed: int = 0) -> Instruction:
        """What an end-to-end agent is given. Evaluation words English with seed 0."""
        if self.config["instruction"]["language"] == "english":
            instruction = tokenize_english(describe(program, seed))
        else:
            instruction = tokenize_program(program.tree, program.vocabulary)
        if len(instruction.tokens) > MAX_TOKENS:
            raise PgaError(
                f"{program.name}: the instruction has {len(instruction.tokens):,} tokens, "
                f"but an end-to-end agent reads at most {MAX_TOKENS:,}"
            )
        return instruction

    def run(
        self, program: Program | str, world: Layout | str | Path, seed: int = 0, **repair: Any
    ) -> Result:
        """Carries out a program, or its source, on a world given as a dict or as a file.

        `repair` are evaluation's settings for that, such as `repair=True`.
        """
        environment = self.environment
        if isinstance(program, str):
            program = parse(program, vocabulary=environment.vocabulary)
        if isinstance(world, str | Path):
            episode = Episode(program.name, program, read_world(environment, world), str(world))
        else:
            episode = Episode(program.name, program, environment.read_layout(world), "world")
        return self.evaluate([episode], seed, **repair).results[0]

    def start(self, program: Program | str, seed: int = 0, greedy: bool = False) -> Executor:
        """Return an executor that runs `program`, or its source, in the caller's own loop.

        Args:
            program: It may not use `achieve`, which needs repair.
            seed: Decides the sampled actions.
            greedy: Whether to take the likeliest action instead of sampling.
        """
        if isinstance(program, str):
            program = parse(program, vocabulary=self.environment.vocabulary)
        self._check_program(program)
        if not (perceiver := self.perceiver()):
            raise PgaError("an end-to-end agent cannot tell when its program ends; use agent.run")
        return Executor(self.environment, program, self.controller(greedy), perceiver, seed)

    def evaluate(self, episodes: Sequence[Episode], seed: int = 0, **repair: Any) -> Evaluation:
        self.check_sees(episodes)
        environment, perceiver = self.environment, self.perceiver()
        planner = make_planning(RepairConfig.from_dict(repair), environment, perceiver)
        return run_suite(environment, episodes, self.controller(), perceiver, seed, planner=planner)

    def controller(self, greedy: bool = False) -> LearnedController | ControllerFactory:
        policy = self.policy.eval()
        if isinstance(policy, RecurrentPolicy):
            return RecurrentControllerFactory(policy, greedy, self.instruction)
        if isinstance(policy, PlanningPolicy):
            return PlanningControllerFactory(policy, greedy)
        return LearnedController(policy, greedy)

    def perceiver(self) -> LearnedPerceiver | None:
        return LearnedPerceiver(self.perception) if self.perception else None

    def check_sees(self, episodes: Sequence[Episode]) -> None:
        """Refuses another world's program, and a map or an instruction that is too large."""
        for program in dict.fromkeys(episode.program for episode in episodes):
            self._check_program(program)
        for episode in () if self.policy.takes_any_map else episodes:
            try:
                self.environment.check_fits(episode.world)
            except DataError as error:
                raise PgaError(f"{episode.origin}: {error}") from None

    def _check_program(self, program: Program) -> None:
        if program.vocabulary != self.environment.vocabulary:
            raise PgaError(
                f"{program.name}: this was parsed for another world; give "
                "vocabulary=agent.environment.vocabulary"
            )
        if isinstance(self.policy, EndToEndPolicy):
            self.instruction(program)

    def to(self, device: torch.device) -> Agent:
        for module in self.modules.values():
            module.to(device)
        return self

    def fingerprint(self) -> str:
        """Identifies the weights, wherever their file is moved to."""
        weights = (each for module in self.modules.values() for each in module.parameters())
        return hashlib.sha256(
            b"".join(each.numpy(force=True).tobytes() for each in weights)
        ).hexdigest()[:16]

    def save(self, path: Path, **more: object) -> None:
        content: dict[str, Any] = {
            name: module.state_dict() for name, module in self.modules.items()
        }
        # Where a run lived, and what its user trusted, is of no use to whoever gets the file.
        content["config"] = self.config | {"run_dir": None, "trust": []}
        if self.trained_programs is not None:
            content["trained_programs"] = torch.from_numpy(self.trained_programs)
        save_checkpoint(path, content | {"steps": self.steps, "inputs": self.inputs} | more)

    def find_non_finite_weight(self) -> str | None:
        """Return the name of a parameter that is not finite, or of a buffer that holds NaN."""
        for prefix, module in self.modules.items():
            faults = [(name, ~value.isfinite()) for name, value in module.named_parameters(prefix)]
            faults += [(name, value.isnan()) for name, value in module.named_buffers(prefix)]
            for name, mask in faults:
                if mask.any():
                    return name
        return None

    def count_trained_programs(self, programs: Sequence[Program]) -> int | None:
        """Return how many of `programs` it has trained on, or None if its file does not say."""
        if self.trained_programs is None:
            return None
        return int(np.isin(hash_programs(programs), self.trained_programs).sum())

    def take_weights(self, checkpoint: dict[str, Any], source: object) -> None:
        try:
            for name, module in self.modules.items():
                module.load_state_dict(checkpoint[name])
        except RuntimeError:
            theirs, ours = flatten_settings(checkpoint["config"]), flatten_settings(self.config)
            sizes = (key for key in theirs if key.startswith(("policy.", "perception.width")))
            needed = " ".join(
                f"{key}={theirs[key]}" for key in sizes if theirs[key] != ours.get(key)
            )
            hint = f"; it has {needed}" if needed else ""
            raise PgaError(f"{source}: its weights do not fit this network{hint}") from None
        if name_of_fault := self.find_non_finite_weight():
            raise PgaError(f"{source}: its weights are not finite ({name_of_fault})")
        self.trained_programs = _read_trained_programs(checkpoint, self.environment)


def hash_programs(programs: Sequence[Program]) -> Array:
    """Return a sorted int64 key for each distinct canonical text among `programs`."""
    keys = [derive_key(program.canonical) for program in programs]
    return np.unique(np.array(keys, np.uint64).view(np.int64))


def _read_trained_programs(checkpoint: dict[str, Any], environment: Environment) -> Array | None:
    if "trained_programs" in checkpoint:
        return checkpoint["trained_programs"].numpy()
    # Before format 4 there is only a digest, which can confirm that they were a split.
    config = checkpoint["config"]
    if (
        "perception" in checkpoint
        and not config["init_from"]
        and config["programs"] in list_split_files(environment)
    ):
        programs = load_split(environment, config["programs"])
        if digest_programs(programs) == checkpoint["inputs"][NAMED_INPUTS["programs"]]:
            return hash_programs(programs)
    return None


def load_agent(checkpoint: str | Path = "bundled:mining", trust: Sequence[str] | str = ()) -> Agent:
    """Load a trained agent.

    Args:
        checkpoint: A bundled agent's name, a run's directory or a `.pt` file.
        trust: Modules outside pga that the file may import, for its network or its world.
    """
    trust_modules([trust] if isinstance(trust, str) else trust)
    path = find_checkpoint(checkpoint)
    content = load_checkpoint(path)
    check_stored_config(content["config"], path)
    agent = Agent.untrained(content["config"])
    agent.take_weights(content, path)
    agent.steps, agent.inputs = content["steps"], content.get("inputs", {})
    return agent
