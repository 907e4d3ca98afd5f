"""Steps per second through gymnasium's interface, ours beside Minigrid's."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

MINIGRID = "minigrid:MiniGrid-Empty-Random-6x6-v0"
WORLDS = 4_096


def _rate(
    step: Callable[[Any], Any], choose: Callable[[], Any], worlds: int, seconds: float = 2
) -> float:
    """Choosing the actions is not timed."""
    spent, steps = 0.0, 0
    while spent < seconds:
        actions = choose()
        started = time.perf_counter()
        step(actions)
        spent += time.perf_counter() - started
        steps += worlds
    return steps / spent


def vector_rate(name: str, worlds: int = WORLDS, expert: bool = False) -> float:
    env: Any = gymnasium.make_vec(name, worlds)
    env.reset(seed=0)
    chance = np.random.default_rng(0)
    choose = (
        env.unwrapped.expert_actions
        if expert
        else lambda: chance.integers(env.single_action_space.n, size=worlds)
    )
    _rate(env.step, choose, worlds, seconds=0.3)
    return _rate(env.step, choose, worlds)


def single_rate(name: str) -> float:
    env: Any = gymnasium.make(name)
    env.reset(seed=0)
    env.action_space.seed(0)

    def step(action: int) -> None:
        if any(env.step(action)[2:4]):
            env.reset()

    _rate(step, env.action_space.sample, 1, seconds=0.3)
    return _rate(step, env.action_space.sample, 1)


def environment_rates() -> dict[str, float]:
    """With random actions unless a name says otherwise. Minigrid gets its better interface."""
    subtask, program = "pga.gym:MiningSubtask-v0", "pga.gym:MiningProgram-v0"
    return {
        "minigrid": max(single_rate(MINIGRID), vector_rate(MINIGRID, worlds=64)),
        "subtask_vector": vector_rate(subtask),
        "subtask_vector_expert": vector_rate(subtask, expert=True),
        "program_vector": vector_rate(program),
        "program_vector_expert": vector_rate(program, expert=True),
        "subtask_single": single_rate(subtask),
        "program_single": single_rate(program),
    }
