"""An episode as a GIF: the world beside its program, with perceived and true answers."""

import io
import textwrap
from collections import deque
from functools import lru_cache

from PIL import Image

from pga.execution.episodes import Disturbance, Repair
from pga.execution.trace import QueryRecord, Replay, ReplayFrame
from pga.utils.lettering import FAINT, INK, PAPER, Colour, draw_text

PANEL, ARGUMENT = 430, 70  # the width of the program's side, and more for a subtask's 4th and on
ROW = 18
PROGRAM_ROWS = 17
QUESTION_ROWS, EVENT_ROWS = 3, 4
HEADER, FOOTER = 34, 46
MARK: Colour = (255, 232, 163)
GOOD: Colour = (30, 122, 62)
BAD: Colour = (196, 38, 42)
FRAME_MS, LAST_FRAME_MS = 350, 2_500


def render_gif(replay: Replay, max_frames: int) -> bytes:
    """A longer episode shows its last `max_frames` steps, since that is where it fails."""
    first = max(0, len(replay.actions) + 1 - max_frames)
    recent: deque[QueryRecord] = deque(maxlen=QUESTION_ROWS)
    events: deque[Disturbance | Repair] = deque(maxlen=EVENT_ROWS)
    frames, palette = [], None
    for moment in replay:
        recent.extend(moment.questions)
        events.extend(moment.events)
        if moment.step >= first or moment.result:
            frame = draw_frame(replay, moment, list(recent), list(events))
            palette = palette or _palette(frame)
            frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    gif, durations = io.BytesIO(), [FRAME_MS] * (len(frames) - 1) + [LAST_FRAME_MS]
    timing = durations if len(frames) > 1 else LAST_FRAME_MS
    frames[0].save(gif, "GIF", append_images=frames[1:], duration=timing, loop=0, optimize=False)
    return gif.getvalue()


def draw_frame(
    replay: Replay,
    moment: ReplayFrame,
    questions: list[QueryRecord],
    events: list[Disturbance | Repair],
) -> Image.Image:
    world, lines = moment.worlds.draw(0, moment.goal), replay.episode.program.lines
    rows = min(len(lines), PROGRAM_ROWS)
    height = max(world.height, (rows + QUESTION_ROWS + 2) * ROW)
    log = (EVENT_ROWS + 1) * ROW + 8 if replay.decisions or replay.disturbances else 0
    panel = PANEL + ARGUMENT * max(0, replay.vocabulary.goal_width - 4)
    frame = Image.new("RGB", (world.width + panel, HEADER + height + log + FOOTER), PAPER)
    frame.paste(world, (0, HEADER))
    left = world.width + 14

    # Pillow merges equal frames, so the step's number is what keeps an idle action visible.
    draw_text(frame, (22, 8), f"step {moment.step}    {moment.action}", 17)
    if moment.subtask:
        after = draw_text(frame, (left, 8), "goal ", 17, FAINT)
        draw_text(frame, (after, 8), moment.subtask[:200], 17)

    start = min(max(0, moment.line - 1 - rows // 2), len(lines) - rows)
    finished = moment.result and moment.result.completed
    visible_lines, marked_line = tuple(lines[start : start + rows]), 0 if finished else moment.line
    frame.paste(
        _draw_listing(visible_lines, start + 1, marked_line, panel - 14), (left, HEADER + 4)
    )

    top = HEADER + height - (QUESTION_ROWS + 1) * ROW
    columns = left, left + 36, left + panel - 160, left + panel - 75
    for x, title in zip(columns, ("line", "latest queries", "perceived", "true"), strict=True):
        draw_text(frame, (x, top), title, 13, FAINT)
    for row, question in enumerate(questions, 1):
        colours = FAINT, INK, GOOD if question.perceived == question.true else BAD, INK
        for x, part, colour in zip(columns, question, colours, strict=True):
            draw_text(frame, (x, top + row * ROW), str(part), 14, colour)

    top = HEADER + height + 8
    if log:
        draw_text(frame, (22, top), "step", 13, FAINT)
        draw_text(frame, (62, top), "latest blocks and disturbances", 13, FAINT)
    for row, event in enumerate(events, 1):
        if event.step == moment.step:
            frame.paste(MARK, (18, top + row * ROW, frame.width - 8, top + (row + 1) * ROW))
        draw_text(frame, (22, top + row * ROW), str(event.step), 14, FAINT)
        draw_text(frame, (62, top + row * ROW), str(event)[:200], 14)

    if moment.result:
        frame.paste(GOOD if finished else BAD, (0, frame.height - FOOTER + 4, *frame.size))
        wrapped = textwrap.wrap(moment.result.verdict, frame.width // 8, max_lines=2)
        for row, text in enumerate(wrapped):
            top = frame.height - FOOTER + 24 - 9 * len(wrapped) + row * ROW
            draw_text(frame, (22, top), text, 15, PAPER)
    return frame


@lru_cache(maxsize=32)
def _draw_listing(
    lines: tuple[str, ...], first_line: int, marked_line: int, width: int
) -> Image.Image:
    """Return `lines`, numbered from `first_line`. Many frames in a row show the same listing."""
    image = Image.new("RGB", (width, len(lines) * ROW + 2), PAPER)
    for row, line in enumerate(lines):
        top, number, code = row * ROW, first_line + row, line[:200].expandtabs(4)
        if number == marked_line:
            image.paste(MARK, (0, top, width - 8, top + ROW))
        draw_text(image, (26, top + 2), str(number), 12, FAINT, align=1)
        indent, colour = (
            len(code) - len(code.lstrip()),
            FAINT if code.lstrip().startswith("#") else INK,
        )
        draw_text(image, (36 + 5 * indent, top), code.strip(), 14, colour)
    return image


def _palette(first: Image.Image) -> Image.Image:
    """The first frame's colours, and a spread of others for what turns up later."""
    own = first.quantize(160, Image.Quantize.FASTOCTREE).getpalette() or []
    levels = (40, 110, 175, 225)
    spread = [(red, green, blue) for red in levels for green in levels for blue in levels]
    palette = Image.new("P", (1, 1))
    palette.putpalette(
        [part for colour in (PAPER, INK, MARK, GOOD, BAD, *spread) for part in colour] + own[:480]
    )
    return palette
