"""One world as a picture or as text."""

from functools import lru_cache

import numpy as np
from PIL import Image

from pga.core.arrays import Ints
from pga.core.vocabulary import load_vocabulary
from pga.utils.lettering import FAINT, PAPER, draw_text
from pga.worlds.mining import state as m
from pga.worlds.mining.layout import write_layouts
from pga.worlds.mining.rules import get_goal_cell, has_cell
from pga.worlds.mining.state import ITEM_NAMES, State
from pga.worlds.mining.tiles import tile

TERRAIN_NAMES = load_vocabulary("mining").symbols["terrain"]
MARGIN = 22  # for the coordinates
FOOTER = 40  # for the inventory


def draw(state: State, row: int, goal: Ints | None) -> Image.Image:
    """The map with its coordinates, above the inventory. One batch has one picture size."""
    side, width, height = state.terrain.shape[1], int(state.width[row]), int(state.height[row])
    size = max(14, min(44, 512 // side))
    image = _draw_ground(state.terrain[row].tobytes(), side, width, height, size).copy()

    agent = state.x[row], state.y[row]
    target = get_goal_cell(goal) if goal is not None and has_cell(goal) else None
    terrain, stacks = state.terrain[row].tolist(), state.stacks[row].transpose(1, 2, 0).tolist()
    occupied = {(x, y) for y, x in np.argwhere(state.stacks[row].any(0)).tolist()} | {agent}
    if target and 0 <= target[0] < width and 0 <= target[1] < height:
        occupied.add(target)
    for x, y in occupied:
        cell = _cell(terrain[y][x], tuple(stacks[y][x]), (x, y) == agent, (x, y) == target, size)
        image.paste(cell, (MARGIN + x * size, MARGIN + y * size))

    top = MARGIN + height * size + 8
    left = draw_text(image, (MARGIN, top + 5), "holding", 14, FAINT)
    for item, name in enumerate(ITEM_NAMES):
        label = f"{name} " * (m.ITEMS <= 3)  # with more, there is room for the icons alone
        _paste(image, name, 26, left + 10, top)
        left = draw_text(
            image, (left + 39, top + 5), f"{label}{state.counts[row, m.HELD + item]}", 14
        )
    return image


def describe(state: State, row: int) -> str:
    """The map in the signs of a world file, then what the map cannot show."""
    (layout,) = write_layouts(state, np.array([row]))
    held = ", ".join(f"{name} {count}" for name, count in layout["inventory"].items())
    hidden = ", ".join(f"{count} {name} at ({x}, {y})" for name, x, y, count in layout["items"])
    return "\n".join([*layout["map"], f"holding {held}", *([f"also {hidden}"] if hidden else [])])


@lru_cache(maxsize=8)
def _draw_ground(terrain: bytes, side: int, width: int, height: int, size: int) -> Image.Image:
    """Return the coordinates and the empty cells, which seldom change from frame to frame."""
    image = Image.new("RGB", (MARGIN + side * size, MARGIN + side * size + FOOTER), PAPER)
    every = 1 if size >= 20 else 4
    for x in range(0, width, every):
        draw_text(image, (MARGIN + x * size + size // 2, 3), str(x + 1), 12, FAINT, align=0.5)
    for y in range(0, height, every):
        draw_text(
            image, (MARGIN - 4, MARGIN + y * size + size // 2 - 8), str(y + 1), 12, FAINT, align=1
        )
    for y, x in np.ndindex(height, width):
        cell = _cell(terrain[y * side + x], (0,) * m.ITEMS, False, False, size)
        image.paste(cell, (MARGIN + x * size, MARGIN + y * size))
    return image


@lru_cache(maxsize=1024)
def _cell(
    terrain: int, stacks: tuple[int, ...], agent: bool, target: bool, size: int
) -> Image.Image:
    image = tile(TERRAIN_NAMES[terrain], size).convert("RGB")
    piles = [(name, count) for name, count in zip(ITEM_NAMES, stacks, strict=True) if count]
    if target:
        _paste(image, "target", size, 0, 0)
    if agent:
        _paste(image, "agent", size * 4 // 5, size // 10, size // 12)
    # A lone item fills its cell. Otherwise items keep to the corners, so that nothing is hidden.
    alone = len(piles) == 1 and not agent and terrain == m.FLAT
    small, half = (size * 3 // 4, 0) if alone else (size // 2, size // 2)
    corners = [(size // 8, size // 8)] if alone else [(0, half), (half, half), (half, 0), (0, 0)]
    for (name, count), (x, y) in zip(piles, corners, strict=False):
        _paste(image, name, small, x, y)
        if count > 1 and size >= 20:
            label = Image.new("RGB", (7 * len(str(count)) + 2, 12), PAPER)
            draw_text(label, (label.width // 2, -1), str(count), 11, align=0.5)
            image.paste(label, (max(0, x + small - label.width), y + small - label.height))
    return image


def _paste(image: Image.Image, name: str, size: int, x: int, y: int) -> None:
    image.paste(tile(name, size), (x, y), tile(name, size))
