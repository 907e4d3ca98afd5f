"""`pga do`."""

import argparse
import sys
from pathlib import Path

from pga.cli.options import add_endpoint, add_library, add_trust, create_endpoint
from pga.utils.errors import PgaError
from pga.utils.files import expand_user_path, generate_directory_path, write_text
from pga.utils.outputs import open_output, remove_outputs, starts_with
lazy from pga.agent.agent import load_agent
lazy from pga.agent.assistant import Assistant
lazy from pga.cli.replay import find_replay, print_replay, write_replay
lazy from pga.english.grammar import Grammar
lazy from pga.english.guidance import ask_terminal, read_guidance
lazy from pga.english.library import BehaviourLibrary
lazy from pga.evaluation.episode_files import read_world, write_results
lazy from pga.execution.trace import Replay
lazy from pga.runs.results import REPLAYS

FILES = "episodes.jsonl", "instruction.pga", "instruction.txt", "instruction.gif"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga do",
        description="Carry out an instruction in English, with repair, and save the rollout.",
    )
    parser.add_argument("instruction", nargs="+", help="in quotes, or as several words")
    parser.add_argument(
        "--world", metavar="FILE", help="default: a generated one that suits the program"
    )
    parser.add_argument(
        "--checkpoint", default="bundled:mining", help="the agent (default: %(default)s)"
    )
    parser.add_argument(
        "--out", type=expand_user_path, metavar="DIR", help="default: a new directory in evals/"
    )
    parser.add_argument(
        "--guidance",
        type=expand_user_path,
        metavar="FILE",
        help="answers to its questions (default: the terminal)",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the agent's actions")
    add_library(parser)
    add_endpoint(parser)
    add_trust(parser)
    options = parser.parse_args(arguments)

    agent = load_agent(options.checkpoint, options.trust)
    environment = agent.environment
    world = read_world(environment, options.world) if options.world else None
    assistant = Assistant(
        agent,
        BehaviourLibrary(options.library),
        endpoint=create_endpoint(options),
        seed=options.seed,
        say=print,
    )
    if options.guidance:
        assistant.guidance = read_guidance(options.guidance, Grammar(environment.vocabulary))
    elif sys.stdin.isatty():
        assistant.guide = ask_terminal
    out = options.out or generate_directory_path("evals")
    with open_output(out, "a rollout of `pga do`", FILES, _find_unlisted) as staging:
        result = assistant.do(" ".join(options.instruction), world)
        replay = Replay.of(environment, result)
        write_results(environment, [result], staging / "episodes.jsonl")
        write_text(staging / "instruction.pga", result.episode.program.source)
        verdict = write_replay(replay, staging)
    remove_outputs(out / REPLAYS)
    print(f"\n{result.episode.program.source}")
    print_replay(replay, verdict, out)
    if not result.completed:
        raise PgaError("the instruction was not carried out")


def _find_unlisted(out: Path) -> list[Path]:
    is_rollout = starts_with(out / "episodes.jsonl", '{"id": "instruction", "program": ')
    return [out / name for name in FILES] if is_rollout and find_replay("instruction", out) else []
