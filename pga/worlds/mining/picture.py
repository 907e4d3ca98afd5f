"""What an agent sees with `observation=pixels`: an RGB picture, and its subtask.

Each cell is a tile, and the first tile of a further row is the inventory. A tile has a line for
each item that it holds: its count and its icon. Stored agents depend on every pixel of this.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from pga.core.arrays import Array, Field, Ints, Rows, Spaces, allocate_integers
from pga.core.vocabulary import load_vocabulary
from pga.utils.jit import compiled
from pga.utils.lettering import FAINT, PAPER
from pga.worlds.mining import state as m
from pga.worlds.mining.observation import GOAL, encode_goal
from pga.worlds.mining.rules import get_goal_cell, get_terrain, has_cell
from pga.worlds.mining.state import State
from pga.worlds.mining.tiles import tile

LINE = 6  # pixels: the side of an icon
TILE = m.ITEMS * LINE
POCKET = m.OUTSIDE + 1  # the inventory's ground, after the terrains'
DIGITS = """
###  .#.  ###  ###  #.#  ###  ###  ###  ###  ###
#.#  ##.  ..#  ..#  #.#  #..  #..  ..#  #.#  #.#
#.#  .#.  ###  .##  ###  ###  ###  .#.  ###  ###
#.#  .#.  #..  ..#  ..#  ..#  #.#  .#.  #.#  ..#
###  ###  ###  ###  ..#  ###  ###  .#.  ###  ###
"""
DIGIT_WIDTH = 4  # with the gap after it


class Sprites(NamedTuple):
    """RGBA, but for the grounds, whose rows are ready to be copied into a picture."""

    grounds: Array  # [7, TILE, 3 * TILE]
    agent: Array  # [TILE, TILE, 4]
    target: Array  # [TILE, TILE, 4]
    icons: Array  # [ITEMS, LINE, LINE, 4]
    digits: Array  # [10, 5, 3, 4]


@cache
def sprites() -> Sprites:
    symbols = load_vocabulary("mining").symbols
    grounds = [np.array(tile(name, TILE).convert("RGB")) for name in symbols["terrain"]]
    grounds += [np.full((TILE, TILE, 3), colour, np.uint8) for colour in (FAINT, PAPER)]
    inked = np.array([list(line) for line in DIGITS.split()]).reshape(5, 10, 3) == "#"
    digits = np.zeros((10, 5, 3, 4), np.uint8)
    digits[..., 3] = 255 * inked.transpose(1, 0, 2)
    icons = [tile(name, 100) for name in symbols["item"]]
    return Sprites(
        np.stack(grounds).reshape(-1, TILE, 3 * TILE),
        np.array(tile("agent", TILE)),
        np.array(tile("target", TILE)),
        np.stack([np.array(each.crop(each.getbbox()).resize((LINE, LINE))) for each in icons]),
        digits,
    )


def spaces_for(side: int) -> Spaces:
    fields = {"picture": Field(((side + 1) * TILE, side * TILE, 3), 255), "goal": GOAL}
    return Spaces(fields, tuple(load_vocabulary("mining").actions), "uint8", TILE)


@compiled
def observe(state: State, rows: Rows, goals: Ints, art: Sprites, out: Array) -> None:
    """Fills `out` `[len(rows), size]`. `goals` of width 0 leave the goal blank and unmarked."""
    for k, row in enumerate(rows):
        observe_row(state, row, goals[row], art, out[k])


@compiled
def observe_row(state: State, row: int, goal: Ints, art: Sprites, out: Array) -> None:
    """Fill `out` `[size]`. An empty `goal` leaves the goal blank and unmarked."""
    side = state.terrain.shape[1]
    stride = 3 * TILE * side  # of a row of pixels
    for y in range(side + 1):
        for x in range(side):
            ground = state.terrain[row, y, x] if y < side else m.OUTSIDE if x else POCKET
            _lay(out[_corner(stride, x, y) :], stride, art.grounds[ground])
    _paste(out[_corner(stride, state.x[row], state.y[row]) :], stride, art.agent)

    told = out[(side + 1) * TILE * stride :]
    told.fill(0)
    if len(goal):
        encode_goal(goal, told)
        x, y = get_goal_cell(goal)
        if has_cell(goal) and get_terrain(state, row, x, y) != m.OUTSIDE:
            _paste(out[_corner(stride, x, y) :], stride, art.target)

    for item in range(m.ITEMS):
        held = state.counts[row, m.HELD + item]
        _write(out[_corner(stride, 0, side) :], stride, art, item, held)
        for y in range(side):
            for x in range(side):
                count = state.stacks[row, item, y, x]
                if count:
                    _write(out[_corner(stride, x, y) :], stride, art, item, count)


def tile_counts(state: State, rows: Rows) -> Ints:
    """`[len(rows), tiles, 11]`: what each tile of the picture adds to each of the counts."""
    side = state.terrain.shape[1]
    counts = allocate_integers(len(rows), side + 1, side, state.counts.shape[1])
    counts[:, side, 0, : m.LYING] = state.counts[rows, : m.LYING]
    counts[:, :side, :, m.LYING : m.CELLS] = state.stacks[rows].transpose(0, 2, 3, 1)
    counts[:, :side, :, m.CELLS :] = state.terrain[rows, :, :, None] == np.arange(m.TERRAINS)
    return counts.reshape(len(rows), -1, counts.shape[-1])


@compiled
def _corner(stride: int, x: int, y: int) -> int:
    """Where a tile's top left pixel is. The functions below draw at the `start` of an array."""
    return TILE * (y * stride + 3 * x)


@compiled
def _write(start: Array, stride: int, art: Sprites, item: int, count: int) -> None:
    """Three digits fit before the icon, and a fourth overlaps it."""
    line = start[item * LINE * stride :]
    _paste(line[3 * (TILE - LINE) :], stride, art.icons[item])
    for place in range(2 + (count > 999), -1, -1):
        _paste(line[3 * DIGIT_WIDTH * place :], stride, art.digits[count % 10])
        count //= 10
        if not count:
            break


@compiled
def _lay(start: Array, stride: int, ground: Array) -> None:
    for y in range(TILE):
        pixels, source = start[y * stride :], ground[y]
        for byte in range(3 * TILE):
            pixels[byte] = source[byte]


@compiled
def _paste(start: Array, stride: int, sprite: Array) -> None:
    for y in range(sprite.shape[0]):
        for x in range(sprite.shape[1]):
            alpha = np.int64(sprite[y, x, 3])
            if alpha:
                pixel = start[y * stride + 3 * x :]
                for colour in range(3):
                    over, under = sprite[y, x, colour], pixel[colour]
                    pixel[colour] = (alpha * over + (255 - alpha) * under) // 255
