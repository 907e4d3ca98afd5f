"""Train RL agents that follow programs. docs/python.md describes these names.

The imports are lazy, so that parsing a program does not import torch.
"""

lazy from pga.agent.agent import Agent, load_agent
lazy from pga.agent.evaluate import evaluate
lazy from pga.lang.program import Program, parse, read_program
lazy from pga.runs.config import EvalConfig, TrainConfig
lazy from pga.training.run import train
lazy from pga.utils.errors import PgaError

__all__ = [
    "Agent",
    "EvalConfig",
    "PgaError",
    "Program",
    "TrainConfig",
    "evaluate",
    "load_agent",
    "parse",
    "read_program",
    "train",
]
