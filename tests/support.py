"""Helpers that several test files share."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils._python_dispatch import TorchDispatchMode

import pga
from pga.execution.episodes import Episode
from pga.execution.references import Expert, Oracle
from pga.execution.runner import Runner
from pga.runs.directories import list_bundled_agents
from pga.runs.identity import get_identity_settings
from pga.worlds import load_environment

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "programs" / "examples"
MAPS = ROOT / "envs" / "mining" / "maps"
WORLD = {"map": ["A.G", ".M.", "W#I"], "inventory": {"Iron": 1}}

# A run of eight small updates.
TINY = {
    "programs": str(EXAMPLES),
    "valid": str(EXAMPLES / "patrol.pga"),
    "total_steps": 4096,
    "checkpoint_every": 1024,
    "validations": 2,
    "rollouts": 0,
    "progress": False,
    "device": "cpu",
    "ppo.worlds": 64,
    "ppo.horizon": 8,
    "ppo.minibatch": 256,
    "policy.width": 32,
    "perception.steps": 25,
}


def tiny_overrides(**changes):
    return [f"{key}={value}" for key, value in (TINY | changes).items()]


def tiny_config(run_dir, **changes):
    nested = {"run_dir": run_dir}
    for key, value in (TINY | changes).items():
        group, _, name = key.rpartition(".")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    return pga.TrainConfig(**nested)


def made_by(agent, experiment):
    """Whether the agent has the settings of an experiment, and is small enough to bundle."""
    settings = yaml.safe_load((ROOT / f"configs/experiment/{experiment}.yaml").read_text())
    expected = pga.Agent.untrained(pga.TrainConfig(**settings).model_dump()).config
    small = all(file.stat().st_size < 5_000_000 for file in list_bundled_agents().values())
    return small and get_identity_settings(agent.config) == get_identity_settings(expected)


class Script:
    def __init__(self, actions):
        self.actions = iter(actions)

    def act(self, worlds, rows, goals, noise):
        return np.array([worlds.spaces.actions.index(next(self.actions))])


class Always:
    def __init__(self, reply):
        self.reply = reply

    def answer(self, worlds, rows, queries):
        return np.full(len(rows), self.reply)


class PretendDevice(TorchDispatchMode):
    """Makes `meta` strict like a GPU: it refuses to mix devices, and notes each transfer."""

    def __init__(self):
        super().__init__()
        self.uploads = self.downloads = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, operation.overloadpacket.__name__
        leaves = torch.utils._pytree.tree_leaves((args, kwargs))
        devices = {leaf.device.type for leaf in leaves if torch.is_tensor(leaf) and leaf.dim()}
        target = kwargs.get("device", torch.device("cpu")).type
        if name == "_to_copy" and "device" in kwargs and args[0].is_meta and target == "cpu":
            self.downloads += 1
            return torch.zeros(args[0].shape, dtype=args[0].dtype)
        if name == "copy_" and args[0].is_cpu and args[1].is_meta:
            self.downloads += 1
            return args[0].zero_()
        if name == "_fused_adam_":  # it has no kernel for `meta`
            assert devices == {"meta"}
            return None
        if (name == "_to_copy" and devices == {"cpu"} and target == "meta") or (
            name == "copy_" and len(devices) > 1
        ):
            self.uploads += 1
        else:
            assert len(devices) < 2, f"{operation} mixes devices"
        return operation(*args, **kwargs)


def runner_for(source, world=WORLD, controller=None, perceiver=None, planner=None):
    environment = load_environment("standard")
    episode = Episode("episode", pga.parse(source), environment.read_layout(world))
    return Runner(
        environment, [episode], controller or Expert(), perceiver or Oracle(), planner=planner
    )


def play(*arguments, **options):
    return runner_for(*arguments, **options).run()[0]


def start(*arguments, **options):
    """`python train.py ...` or the like, as a process of its own."""
    command = [sys.executable, *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, **{"cwd": ROOT} | streams | options)


def finish(process):
    try:
        output = process.communicate(timeout=240)[0]
    finally:
        process.kill()
    return process.returncode, output


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.005)


def status(directory):
    return json.loads((directory / "status.json").read_text())


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def same_weights(first, second):
    return pga.load_agent(first).fingerprint() == pga.load_agent(second).fingerprint()


def events(directory):
    return EventAccumulator(str(directory), {"scalars": 0, "images": 0, "tensors": 0}).Reload()
