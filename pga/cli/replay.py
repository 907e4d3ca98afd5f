"""`pga replay`."""

import argparse
from functools import partial
from pathlib import Path

from pga.cli.options import add_trust
from pga.utils.files import expand_user_path, open_atomic, sanitize_file_name
from pga.utils.outputs import open_output, starts_with
from pga.utils.trust import trust_modules
lazy from pga.evaluation.replays import load_replay
lazy from pga.execution.animation import render_gif
lazy from pga.execution.trace import Replay, format_trace
lazy from pga.runs.results import EPISODES, REPLAYS

MAX_FRAMES = 500


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga replay", description="Turn an evaluated episode into a GIF and a text trace."
    )
    parser.add_argument(
        "results", type=expand_user_path, help="an evaluation's directory, or its episodes.jsonl"
    )
    parser.add_argument(
        "id", nargs="?", help="the episode (default: the first failure, or else the first)"
    )
    parser.add_argument(
        "--out",
        type=expand_user_path,
        help="the directory to write to (default: replays/ beside the results)",
    )
    parser.add_argument(
        "--max-frames", type=int, default=MAX_FRAMES, help="animate at most this many last steps"
    )
    add_trust(parser)
    options = parser.parse_args(arguments)
    trust_modules(options.trust)
    if options.max_frames < 1:
        parser.error("--max-frames must be at least 1")

    path = options.results
    path = path / EPISODES if path.is_dir() else path
    replay, out = load_replay(path, options.id), options.out or path.parent / REPLAYS
    name = sanitize_file_name(replay.episode.id)
    with open_output(
        out, f"the replay of {name}", (), partial(find_replay, replay.episode.id)
    ) as staging:
        verdict = write_replay(replay, staging, options.max_frames)
    print_replay(replay, verdict, out, options.max_frames)


def find_replay(episode_id: str, out: Path) -> list[Path]:
    """Recognise a replay from before directories had manifests."""
    trace, animation = (
        out / f"{sanitize_file_name(episode_id)}.{suffix}" for suffix in ("txt", "gif")
    )
    heading = f"episode {episode_id!r}\n   1  "
    return [trace, animation] if starts_with(trace, heading) else []


def write_replay(replay: Replay, directory: Path, max_frames: int = MAX_FRAMES) -> str:
    """Write the trace and the animation, and return the trace's last line."""
    name = sanitize_file_name(replay.episode.id)
    with open_atomic(directory / f"{name}.txt") as file:
        for line in format_trace(replay):
            file.write(f"{line}\n".encode(errors="backslashreplace"))
    with open_atomic(directory / f"{name}.gif") as file:
        file.write(render_gif(replay, max_frames))
    return line


def print_replay(replay: Replay, verdict: str, out: Path, max_frames: int = MAX_FRAMES) -> None:
    name = sanitize_file_name(replay.episode.id)
    cut = f" (the last {max_frames} steps)" if len(replay.actions) >= max_frames else ""
    print(f"{replay.episode.id}: {verdict}")
    print(f"Trace:      {out / name}.txt")
    print(f"Animation:  {out / name}.gif{cut}")
