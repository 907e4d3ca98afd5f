"""The state of a training run, and one step of it. It touches no files."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from pga.agent.agent import Agent, hash_programs
from pga.core.arrays import VALUES_AT_ONCE, Ints
from pga.core.streams import derive_key, derive_stream, draw_keys
from pga.core.world import Purpose
from pga.execution.fused import create_subtask_tasks
from pga.execution.instructed import InstructedTasks
from pga.execution.tasks import SubtaskTasks
from pga.lang.program import Program
from pga.nets import EndToEndPolicy, Policy
from pga.perception.training import Examples
from pga.rl.algorithm import UPDATE, Algorithm
from pga.rl.build import resolve_algorithm
from pga.rl.capture import CaptureMode
from pga.rl.collector import INFERENCE
from pga.runs.checkpoints import copy_to_cpu
from pga.runs.config import InstructionConfig, TrainConfig
from pga.training.curriculum import Curriculum
from pga.training.ranks import Ranks
from pga.utils.devices import choose_precision, seed_generators
from pga.utils.errors import PgaError

MAX_CAPTURED_HORIZON = 512  # each step of a rollout is a graph of its own
MIN_GROUP_SIZE = 512  # environments; a smaller group takes less time to step than to serve
MAX_VISITED_STATES = 16_384
MIN_VISIT_ROLLOUTS, MAX_VISIT_ROLLOUTS = 8, 64  # the states are those at the end of each


class Trainer:
    """Trains `agent.policy` with `config.algorithm` on the subtasks of `programs`.

    Args:
        config: The run's settings.
        agent: Its networks are on the training device, and its `steps` count the progress.
        programs: The training programs; empty where the worlds set missions.
        ranks: This process's position among those of the run.
        capture_mode: Overrides the one that `config` and the device imply.
    """

    def __init__(
        self,
        config: TrainConfig,
        agent: Agent,
        programs: Sequence[Program],
        ranks: Ranks = Ranks(),
        capture_mode: CaptureMode | None = None,
    ) -> None:
        self.config = config
        self.agent = agent
        self.ranks = ranks
        self.device = next(agent.policy.parameters()).device
        self.steps_per_update = config.rollout.step_count * ranks.size
        self.total_steps = (
            math.ceil(config.total_steps / self.steps_per_update) * self.steps_per_update
        )
        self.purpose: Purpose = "practice" if config.practice_worlds else "evaluation"
        self.environment = agent.environment.replace_options(agent.config["practice"])
        is_fresh = not (agent.steps or config.init_from)
        if programs and (is_fresh or agent.trained_programs is not None):
            earlier = [] if is_fresh else [agent.trained_programs]
            agent.trained_programs = np.unique(np.concatenate([hash_programs(programs), *earlier]))
        self.precision = choose_precision(config.precision, self.device)

        blocker, env_count = _find_capture_blocker(config, agent), config.rollout.worlds
        on_gpu = self.device.type == "cuda"
        group_count = _count_groups(env_count, on_gpu and not blocker)
        streams = draw_keys(
            derive_stream("training", config.seed, ranks.rank), np.arange(env_count)
        )
        self.tasks = [
            self._create_tasks(programs, env_count // group_count) for _ in range(group_count)
        ]
        for tasks, group_streams in zip(self.tasks, np.split(streams, group_count), strict=True):
            tasks.reset(group_streams)
        if agent.perception and is_fresh:
            self._calibrate(programs)
        if ranks.size > 1:
            agent.policy.load_state_dict(ranks.gather(copy_to_cpu(agent.policy.state_dict()))[0])

        if not capture_mode:
            capture_mode = "capture_untraced" if config.ppo.compile else "capture"
            capture_mode = capture_mode if on_gpu and config.cuda_graphs else "off"
        self.capture_mode = capture_mode
        algorithm_class, settings = resolve_algorithm(config.algorithm)
        seed_generators(self.device, derive_key("algorithm", config.seed))  # equal on every rank
        self.algorithm: Algorithm = algorithm_class(
            agent.policy,
            self.tasks,
            config.rollout.horizon,
            config.ppo,
            self.precision,
            capture_mode,
            **settings,
        )
        if blocker and capture_mode != "off":
            self.algorithm.recorder.blockers |= dict.fromkeys((INFERENCE, UPDATE), blocker)

    def _create_tasks(self, programs: Sequence[Program], env_count: int) -> SubtaskTasks:
        return create_subtask_tasks(
            self.environment,
            programs,
            env_count,
            self.purpose,
            self.config.replays,
            torch.get_num_threads(),
        )

    def _calibrate(self, programs: Sequence[Program]) -> None:
        """Show fresh weights a sample of observations."""
        policy = self.agent.policy
        if type(policy).calibrate is Policy.calibrate:
            return
        tasks = self._create_tasks(programs, min(512, 4 * VALUES_AT_ONCE // policy.spaces.size))
        tasks.reset(draw_keys(derive_stream("calibration", self.config.seed), tasks.rows))
        policy.calibrate(policy.spaces.split(torch.from_numpy(tasks.observe()).to(self.device)))

    def apply_schedule(self) -> float:
        """Set the tasks up for this point of the run. Return the share of it that remains."""
        # At first a penalty would stop the policy trying a craft before it has found its use.
        config, steps = self.config, self.agent.steps
        warmup_progress = min(1, max(0, steps - config.penalty_delay) / config.penalty_warmup)
        for tasks in self.tasks:
            tasks.wrong_penalty = config.wrong_penalty * warmup_progress
        return 1 - steps / self.total_steps

    def update(self) -> dict[str, float]:
        """Run one iteration of the algorithm. Return its metrics under their TensorBoard tags."""
        agent = self.agent
        for tasks in self.tasks:
            tasks.subtask_counts[:] = 0
        # With a seed for each iteration, a checkpoint needs no generator's state, on any device.
        seed_generators(
            self.device, derive_key("torch", self.config.seed, self.ranks.rank, agent.steps)
        )
        metrics = self.algorithm.iterate(self.apply_schedule())
        for name in (name for name, value in metrics.items() if not math.isfinite(value)):
            raise PgaError(
                f"{name} stopped being finite after step {agent.steps:,}, and nothing "
                "more was saved; a lower ppo.lr or ppo.muon_lr may help"
            )
        agent.steps += self.steps_per_update
        counts = np.concatenate([tasks.subtask_counts for tasks in self.tasks]).sum(0).tolist()
        success_rates = {
            f"train_subtasks/{name}": done / (done + timed_out)
            for name, (done, timed_out) in zip(
                agent.environment.vocabulary.subtasks, counts, strict=True
            )
            if done + timed_out
        }
        return metrics | success_rates

    def record_visited_states(self) -> Examples:
        """Run the policy on without learning, and return a sample of the states that it visits."""
        assert self.agent.perception
        seed_generators(self.device, derive_key("visits", self.config.seed, self.ranks.rank))
        parts, count = (
            [],
            min(MAX_VISITED_STATES, 32 * VALUES_AT_ONCE // self.agent.policy.spaces.size),
        )
        worlds = self.tasks[0].judge.worlds
        rows = self.tasks[0].rows[: max(1, count // MIN_VISIT_ROLLOUTS)]
        for _ in range(min(count // len(rows), MAX_VISIT_ROLLOUTS)):
            self.algorithm.collector.collect()
            parts.append(Examples.record(self.agent.perception, worlds, rows))
        return Examples.concatenate(parts)

    def just_passed(self, interval: int) -> bool:
        """Whether the latest update reached a multiple of `interval` steps."""
        return self.agent.steps % max(interval, 1) < self.steps_per_update

    def state_dict(self) -> dict[str, Any]:
        """Return this rank's share of what resuming needs, beside the agent's weights."""
        groups = [tasks.arrays() for tasks in self.tasks]
        arrays = {
            name: torch.from_numpy(np.concatenate([group[name] for group in groups]))
            for name in groups[0]
        }
        return {"ppo": copy_to_cpu(self.algorithm.state_dict()), "tasks": arrays}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore a `state_dict`, which may come from another device or number of groups."""
        for index, tasks in enumerate(self.tasks):
            arrays = tasks.arrays()
            for name in arrays.keys() & state["tasks"].keys():
                arrays[name][...] = state["tasks"][name].chunk(len(self.tasks))[index].numpy()
            tasks.restore()
            if state.get("restart_episodes"):
                tasks.restart(tasks.rows)
        self.algorithm.load_state_dict(state["ppo"])


def _count_groups(env_count: int, captured: bool) -> int:
    """Two groups alternate only where a graph serves one without occupying the host."""
    return 2 if captured and env_count % 2 == 0 and env_count >= 2 * MIN_GROUP_SIZE else 1


def _find_capture_blocker(config: TrainConfig, agent: Agent) -> str | None:
    if config.rollout.horizon > MAX_CAPTURED_HORIZON:
        return f"rollout.horizon is over {MAX_CAPTURED_HORIZON}"
    return agent.policy.capture_blocker


class EndToEndTrainer(Trainer):
    """Before each update it deals out new instructions, which the policy encodes all at once."""

    tasks: list[InstructedTasks]  # type: ignore[assignment]

    def __init__(
        self,
        config: TrainConfig,
        agent: Agent,
        programs: Sequence[Program],
        ranks: Ranks = Ranks(),
        capture_mode: CaptureMode | None = None,
    ) -> None:
        assert isinstance(agent.policy, EndToEndPolicy)
        self.policy = agent.policy
        self.names = config.seed, ranks.rank
        self.curriculum = Curriculum(agent.environment, programs, config)
        programs = self.curriculum.programs
        instructions = [
            agent.instruction(program, derive_key("wording", config.seed, number))
            for number, program in enumerate(programs)
        ]
        self.policy.lexicon.learn(instructions)
        self.texts = self.policy.lexicon.texts(instructions)
        super().__init__(config, agent, programs, ranks, capture_mode)

    def _create_tasks(self, programs: Sequence[Program], env_count: int) -> InstructedTasks:
        sparse = self.config.instruction.reward == "sparse"
        tasks = InstructedTasks(self.environment, programs, env_count, self.purpose, sparse)
        tasks.offered = self._offer(env_count)
        return tasks

    def apply_schedule(self) -> float:
        offered = self._offer(self.config.rollout.worlds)
        read = np.unique(np.concatenate([offered, *(tasks.programs for tasks in self.tasks)]))
        for tasks, share in zip(self.tasks, np.array_split(offered, len(self.tasks)), strict=True):
            tasks.offered, tasks.read = share, read
        self.policy.read(self.texts.take(read))
        self.algorithm.collector.refresh_observations()  # they index what has been read
        return super().apply_schedule()

    def _offer(self, worlds: int) -> Ints:
        count = max(worlds // self.config.instruction.sharing, min(worlds, 64))
        steps = self.agent.steps
        return self.curriculum.offer(steps / self.total_steps, count, *self.names, steps)


def check_settings(config: TrainConfig, agent: Agent) -> None:
    """Refuses those that this kind of agent cannot use."""
    agent.environment.replace_options(agent.config["practice"])
    rollout = (config.rollout.step_count + config.rollout.worlds) * agent.policy.spaces.empty(
        1
    ).nbytes
    if 2 * rollout > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise PgaError(
            f"one rollout's observations would take {rollout / 1e9:,.0f} GB, over half of this "
            "machine's memory; lower rollout.worlds"
        )
    if config.ppo.compile and agent.policy.capture_blocker:
        raise PgaError(f"{agent.policy.capture_blocker}; set ppo.compile=false")
    if not isinstance(agent.policy, EndToEndPolicy):
        if config.instruction != InstructionConfig():
            raise PgaError("instruction.* settings need an end-to-end agent, such as agent=lstm")
    elif config.instruction.language == "english" and agent.config["policy"]["encoder"] == "tree":
        raise PgaError("policy.encoder=tree reads a syntax tree, and English has none")


def create_trainer(
    config: TrainConfig,
    agent: Agent,
    programs: Sequence[Program],
    ranks: Ranks = Ranks(),
    capture_mode: CaptureMode | None = None,
) -> Trainer:
    kind = EndToEndTrainer if isinstance(agent.policy, EndToEndPolicy) else Trainer
    return kind(config, agent, programs, ranks, capture_mode)
