"""Checks a device: parity with the CPU, CUDA graphs, repeatability, speed and learning."""

import statistics
import time
from collections.abc import Callable, Sequence

import torch

from pga.agent.agent import Agent, load_agent
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import load_training_programs
from pga.execution.references import Oracle
from pga.lang.program import Program
from pga.rl.capture import CaptureMode
from pga.rl.rollout import Rollout
from pga.runs.config import TrainConfig
from pga.training.inputs import load_training_data
from pga.training.ranks import Ranks
from pga.training.run import configure_process
from pga.training.trainer import Trainer, check_settings, create_trainer
from pga.utils.devices import choose_device
from pga.utils.errors import PgaError

PARITY_TOLERANCE = 1e-3
WARMUP_UPDATES = 3  # in which the graphs are captured; they are not timed
COMPARED_UPDATES = 6


def check_device(
    config: TrainConfig, min_completion: float, print_line: Callable[[str], object] = print
) -> None:
    """Run the checks with the settings in `config`, and print a line for each.

    Raises:
        PgaError: A comparison failed, or `valid` completion stayed below `min_completion`.
    """
    device = choose_device(config.device)
    with Ranks().joined(device), configure_process(config, Ranks(), device):
        agent = Agent.untrained(config.model_dump()).to(device)
        check_settings(config, agent)
        programs, episodes = load_training_data(agent.environment, config)
        trainer = create_trainer(config, agent, programs)
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
        print_line(f"Device:    {name}, {torch.get_num_threads()} threads, {trainer.precision}")

        gap = _measure_gap_to_cpu(device)
        print_line(f"Parity:    losses and gradients are within {gap:.1e} of the CPU's")
        if not gap < PARITY_TOLERANCE:
            raise PgaError(f"{device} disagrees with the CPU by more than {PARITY_TOLERANCE}")
        _compare_short_runs(config, device, programs, print_line)

        seconds = _train_and_time(trainer, print_line)
        perceiver = Oracle() if agent.perception else None
        summary = run_suite(agent.environment, episodes, agent.controller(), perceiver).summary
    completion = summary["completion_rate"]
    print_line(f"Learning:  {completion:.2%} after {agent.steps:,} steps in {seconds:.1f} s")
    if completion < min_completion:
        raise PgaError(f"the agent should have reached {min_completion:.0%}")


def _compare_short_runs(
    config: TrainConfig,
    device: torch.device,
    programs: Sequence[Program],
    print_line: Callable[[str], object],
) -> None:
    """Train from one seed twice as configured, and once uncaptured. The weights must be equal."""

    def train(capture_mode: CaptureMode | None) -> Trainer:
        agent = Agent.untrained(config.model_dump()).to(device)
        trainer = create_trainer(config, agent, programs, capture_mode=capture_mode)
        for _ in range(COMPARED_UPDATES):
            trainer.update()
        return trainer

    capture_mode: CaptureMode | None = None if device.type == "cuda" else "check"
    first, second, uncaptured = train(capture_mode), train(capture_mode), train("off")
    recorder = first.algorithm.recorder
    print_line(f"Graphs:    {recorder.graph_count} captured")
    for name, blocker in recorder.blockers.items():
        print_line(f"           {name} cannot be captured: {blocker}")
    comparisons = {
        "Capture: ": ("captured and uncaptured runs", uncaptured),
        "Seed:    ": ("two runs with one seed", second),
    }
    for label, (subject, other) in comparisons.items():
        if first.agent.fingerprint() != other.agent.fingerprint():
            raise PgaError(f"{subject} have different weights after {COMPARED_UPDATES} updates")
        print_line(f"{label}  {subject} have equal weights after {COMPARED_UPDATES} updates")


def _train_and_time(trainer: Trainer, print_line: Callable[[str], object]) -> float:
    """Train to the end, print the speed, and return the seconds taken."""
    durations, phase_seconds = list[float](), trainer.algorithm.phase_seconds
    while trainer.agent.steps < trainer.total_steps:
        if len(durations) == WARMUP_UPDATES:
            phase_seconds.clear()
        started = time.perf_counter()
        trainer.update()
        durations.append(time.perf_counter() - started)
    timed = durations[WARMUP_UPDATES:] or durations
    print_line(f"Speed:     {trainer.steps_per_update / statistics.fmean(timed):,.0f} steps/s")
    phases = dict(phase_seconds) | {"other": sum(timed) - sum(phase_seconds.values())}
    shares = (f"{name} {1e3 * seconds / len(timed):.2f} ms" for name, seconds in phases.items())
    print_line(f"Phases:    {', '.join(shares)}, for each {trainer.steps_per_update:,} steps")
    return sum(durations)


def _measure_gap_to_cpu(device: torch.device) -> float:
    """Take one gradient step from the bundled agent on the same rollout, on both devices."""
    config = TrainConfig.from_dict(
        {"precision": "float32", "rollout": {"worlds": 256, "horizon": 8}}
    )
    reference_agent = load_agent()
    programs = load_training_programs(reference_agent.environment, "split:valid")
    reference = Trainer(config, reference_agent, programs).algorithm
    candidate = Trainer(config, load_agent().to(device), programs, capture_mode="off").algorithm
    rollout = reference.collector.collect()
    expected = reference.update(rollout)
    actual = candidate.update(Rollout(*(buffer.to(device) for buffer in rollout)))
    pairs = [(expected[name], actual[name]) for name in expected]
    pairs += [
        (ours.grad, theirs.grad)
        for ours, theirs in zip(
            reference.policy.parameters(), candidate.policy.parameters(), strict=True
        )
        if ours.grad is not None and theirs.grad is not None
    ]
    gaps = [((ours - theirs.cpu()).abs() / (1 + ours.abs())).max() for ours, theirs in pairs]
    return torch.stack(gaps).max().item()
