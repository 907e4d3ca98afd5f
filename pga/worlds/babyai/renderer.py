"""Minigrid's own picture and text of a level, with the goal's objects and the first pose marked."""

import numpy as np
from PIL import Image, ImageDraw

from pga.utils.lettering import FAINT, PAPER, draw_text
from pga.worlds.babyai.clauses import objects_of
from pga.worlds.babyai.level import Goal, Level

SIZE, MARGIN, FOOT = 352, 22, 28
RING, START = (255, 255, 255), (235, 130, 130)


def describe(level: Level) -> str:
    return f"{level.env.pprint_grid()}\n{_holding(level)}"


def draw(level: Level, goal: Goal | None) -> Image.Image:
    env = level.env
    tile = SIZE // max(env.width, env.height)
    grid = Image.fromarray(env.get_frame(tile_size=tile))
    pen = ImageDraw.Draw(grid)
    middle, ahead = (np.add(level.start.agent_pos, 0.5)) * tile, level.start.dir_vec * tile
    across = level.start.right_vec * tile
    corners = (
        middle + 0.38 * ahead,
        middle - 0.38 * (ahead + across),
        middle - 0.38 * (ahead - across),
    )
    pen.polygon([tuple(corner) for corner in corners], outline=START)
    clause = level.clause(goal) if goal else None
    for expected in objects_of(clause) if clause else ():
        for x, y in expected.obj_poss:
            box = x * tile, y * tile, (x + 1) * tile - 1, (y + 1) * tile - 1
            pen.rectangle(box, outline=RING, width=2)

    image = Image.new("RGB", (grid.width + MARGIN, grid.height + FOOT), PAPER)
    image.paste(grid, (MARGIN, 0))
    draw_text(image, (MARGIN, grid.height + 6), _holding(level), 14, FAINT)
    return image


def _holding(level: Level) -> str:
    held = level.env.carrying
    return f"holding the {held.color} {held.type}" if held else "holding nothing"
