"""Training time to a completion rate on `valid`, and steps per second, for us and the peer."""

import statistics
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
import yaml

from benchmarks.peer import Peer
from pga.agent.agent import Agent
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import generate_episodes, load_split
from pga.execution.episodes import Episode
from pga.execution.references import Oracle
from pga.lang.program import Program
from pga.runs.config import TrainConfig
from pga.training.trainer import Trainer
from pga.utils.files import DATA
from pga.worlds import load_environment

Learner = Callable[[TrainConfig, Agent, list[Program]], Any]

# Each contender's settings for reaching 99% soonest. docs/results.md says how they were found.
QUICK = yaml.safe_load((DATA / "configs/experiment/quick.yaml").read_text())
STOCK = {
    "total_steps": 4e6,
    "replays": 8,
    "wrong_penalty": 0.05,
    "penalty_warmup": 3e6,
    "policy": {"radius": 2},
    "rollout": {"worlds": 1024},
    "ppo": {
        "minibatch": 2048,
        "lr": 0.008,
        "entropy": 0.03,
        "final_entropy": 0,
        "gae_lambda": 0.9,
        "max_grad_norm": 0.5,
    },
}
CONTENDERS: dict[str, tuple[Learner, dict[str, Any]]] = {
    "ours": (Trainer, QUICK),
    "sb3": (Peer, QUICK | {"rollout": {"worlds": 1024}}),
    "sb3_stock": (partial(Peer, stock=[128, 128]), STOCK),
}
CHECKS = 12  # validations in a run, whose time is not counted
ATTEMPTS = 3  # a run that misses is repeated with a schedule half as long again


@cache
def _data() -> tuple[list[Program], list[Episode]]:
    environment = load_environment("standard")
    valid = generate_episodes(environment, load_split(environment, "valid"))
    return load_split(environment, "train"), valid


def build(learner: Learner, **settings: Any) -> Any:
    config = TrainConfig(**settings)
    return learner(config, Agent.untrained(config.model_dump()), _data()[0])


def curve(learner: Learner, stop_at: float, **settings: Any) -> list[tuple[float, float]]:
    """Seconds spent training and completion so far. Conditions get true answers on every side."""
    run, seconds, points = build(learner, **settings), 0.0, list[tuple[float, float]]()
    while run.agent.steps < run.total_steps:
        started = time.perf_counter()
        run.update()
        seconds += time.perf_counter() - started
        if run.agent.steps * CHECKS // run.total_steps > len(points):
            controller = run.controller() if isinstance(run, Peer) else run.agent.controller()
            summary = run_suite(run.agent.environment, _data()[1], controller, Oracle()).summary
            points.append((seconds, summary["completion_rate"]))
            if summary["completion_rate"] >= stop_at:
                break
    return points


def time_to(name: str, seeds: int) -> dict[str, Any]:
    """Medians over seeds. The time of an attempt that missed counts too."""
    learner, settings = CONTENDERS[name]
    build(learner, **settings).update()  # so that nobody is timed while kernels compile
    curves = []
    for seed in range(seeds):
        points: list[tuple[float, float]] = []
        for attempt in range(ATTEMPTS):
            steps = int(float(settings["total_steps"]) * 1.5**attempt)
            spent = points[-1][0] if points else 0
            again = curve(learner, 0.99, **settings | {"seed": seed, "total_steps": steps})
            points += [(spent + seconds, rate) for seconds, rate in again]
            if points[-1][1] >= 0.99:
                break
        curves.append(points)
    passing = [
        next((seconds for seconds, rate in points if rate > 0.94), points[-1][0])
        for points in curves
    ]
    return {
        "seconds_to_99": statistics.median(points[-1][0] for points in curves),
        "seconds_to_94": statistics.median(passing),
        "by_seed": [points[-1] for points in curves],
        "all_reached_99": all(points[-1][1] >= 0.99 for points in curves),
    }


def throughput(precision: str, rounds: int = 30) -> dict[str, float]:
    """Steps per second with the default settings. The three take turns, so drift hits all alike."""
    ours, peer = (
        build(learner, precision=precision, total_steps=2e6) for learner in (Trainer, Peer)
    )
    config, network = ours.config, build(Trainer, precision=precision).algorithm.network
    seen = ours.algorithm.collector.collect().observations[:-1].flatten(0, 1)

    def passes_alone() -> None:
        with torch.no_grad():
            for part in seen.split(config.rollout.worlds):
                network(part)
        for part in seen.split(config.ppo.minibatch) * config.ppo.epochs:
            logits, values = network(part).values()
            (logits.sum() + values.sum()).backward()

    jobs = {"ours": ours.update, "sb3": peer.update, "network_alone": passes_alone}
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {
        name: config.rollout.step_count / statistics.median(each) for name, each in times.items()
    }
