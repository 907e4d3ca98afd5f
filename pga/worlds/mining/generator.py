"""Random worlds. Each depends on its key alone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from pga.core.arrays import Keys, Rows
from pga.core.streams import next_between, next_uniform
from pga.utils.errors import PgaError, format_unknown_name
from pga.utils.jit import compiled, inlined
from pga.worlds.mining import state as m
from pga.worlds.mining.expert import Search, begin, expand
from pga.worlds.mining.rules import get_terrain, set_terrain
from pga.worlds.mining.state import State

BRIDGED_SHARE = 0.5  # of the worlds with a river
MERCHANT_SHARE = 0.75


class Preset(NamedTuple):
    min_side: int
    max_side: int
    max_walls: float
    max_items: int
    max_held: int
    river_share: float = 0.6
    overbuilt_share: float = 0.0  # of the bridged rivers, those with any number of bridges
    max_clutter: float = 0.0  # share of the Flat cells that each other terrain takes, in turn
    min_walls: float = 0.0
    max_digits: int = 0  # if not 0, each count drawn is replaced by one of up to this many digits
    # 1 if they are among the terrains of `max_clutter`. numba cannot load a bool from a pointer.
    clutter_rivers: int = 1  # River and Bridge
    clutter_walls: int = 1


def create_preset(options: Mapping[str, Any]) -> Preset:
    """Return the `Preset` of `options`, which must describe worlds that can be generated."""
    for name in options.keys() - Preset._fields:
        raise PgaError(format_unknown_name("option of the world generator", name, Preset._fields))
    try:
        preset = TypeAdapter(Preset).validate_python(options)
    except ValidationError as error:
        fault = error.errors()[0]
        raise PgaError(f"the world generator's option {fault['loc'][0]}: {fault['msg']}") from None
    # The generator draws cells until one is free, so some must be left.
    ranges = {
        "min_side": (4, preset.max_side),
        "max_side": (4, m.MAX_SIDE),
        "max_walls": (0, 0.5),
        "min_walls": (0, preset.max_walls),
        "max_items": (0, m.MAX_COUNT - preset.max_held),
        "max_held": (0, m.MAX_COUNT),
        "river_share": (0, 1),
        "overbuilt_share": (0, 1),
        "max_clutter": (0, 0.7),
        "max_digits": (0, 4),
    }
    for name, (low, high) in ranges.items():
        if not low <= getattr(preset, name) <= high:
            raise PgaError(
                f"the world generator's {name} is {getattr(preset, name)}, not from {low} to {high}"
            )
    return preset


@compiled
def generate(state: State, rows: Rows, streams: Keys, preset: Preset, search: Search) -> None:
    """Uses up `streams`, one for each row."""
    for k, row in enumerate(rows):
        generate_row(state, row, streams[k : k + 1], preset, search)


@inlined
def generate_row(state: State, row: int, stream: Keys, preset: Preset, search: Search) -> None:
    """Put the world of `stream[0]` into `row`, and advance that stream."""
    _clear(state, row, stream, preset)
    width, height = state.width[row], state.height[row]
    river_x = river_y = -2  # far enough outside that no cell touches it
    if next_uniform(stream) < preset.river_share:
        if next_uniform(stream) < 0.5:
            river_x = next_between(stream, 1, width - 2)
        else:
            river_y = next_between(stream, 1, height - 2)
    fewest = int(preset.min_walls * width * height)
    walls = next_between(stream, fewest, int(preset.max_walls * width * height))
    _add_walls(state, row, stream, walls, river_x, river_y, search)
    _add_river(state, row, stream, river_x, river_y, preset)

    if next_uniform(stream) < MERCHANT_SHARE:
        _scatter(state, row, stream, m.MERCHANT, next_between(stream, 2, 4))
    for terrain in range(m.BRIDGE, m.TERRAINS):
        most = int(preset.max_clutter * state.counts[row, m.CELLS + m.FLAT])
        allowed = preset.clutter_walls if terrain == m.WALL else preset.clutter_rivers
        if most and (allowed or terrain == m.MERCHANT):
            _scatter(state, row, stream, terrain, next_between(stream, 0, most))
    state.x[row], state.y[row] = _random_cell(state, row, stream, m.FLAT)
    for item in range(m.ITEMS):
        state.counts[row, m.HELD + item] = next_between(stream, 0, preset.max_held)
        state.counts[row, m.LYING + item] = next_between(stream, 0, preset.max_items)
        for _ in range(state.counts[row, m.LYING + item]):
            x, y = _random_cell(state, row, stream, m.MERCHANT)
            state.stacks[row, item, y, x] += 1
    if preset.max_digits:
        _heap_up(state, row, stream, preset.max_digits)


@compiled
def _clear(state: State, row: int, stream: Keys, preset: Preset) -> None:
    width = state.width[row] = next_between(stream, preset.min_side, preset.max_side)
    height = state.height[row] = next_between(stream, preset.min_side, preset.max_side)
    state.terrain[row].fill(m.OUTSIDE)
    state.terrain[row, :height, :width] = m.FLAT
    state.stacks[row].fill(0)
    state.counts[row].fill(0)
    state.counts[row, m.CELLS + m.FLAT] = width * height


@compiled
def _add_walls(
    state: State, row: int, stream: Keys, walls: int, river_x: int, river_y: int, search: Search
) -> None:
    """Keeps the map in one piece and the river's course clear, so each bank is connected."""
    for _ in range(4 * walls):
        if state.counts[row, m.CELLS + m.WALL] == walls:
            return
        x, y = _random_cell(state, row, stream, m.FLAT)
        if abs(x - river_x) > 1 and abs(y - river_y) > 1:
            set_terrain(state, row, x, y, m.WALL)
            start_x, start_y = _random_cell(state, row, stream, m.FLAT)
            if _can_be_skirted(state, row, x, y):
                continue
            reached, head = begin(search, start_x, start_y), 0
            while head < reached:
                reached = expand(state, row, search, head, reached)
                head += 1
            if reached < state.counts[row, m.CELLS + m.FLAT]:
                set_terrain(state, row, x, y, m.FLAT)


@compiled
def _can_be_skirted(state: State, row: int, x: int, y: int) -> bool:
    """Whether a cell's free neighbours are joined by its corners, which saves a search."""
    pieces = 0
    for dx, dy in m.MOVES:
        if get_terrain(state, row, x + dx, y + dy) < m.WALL:
            corner = get_terrain(state, row, x + dx - dy, y + dy + dx)
            pieces += max(corner, get_terrain(state, row, x - dy, y + dx)) >= m.WALL
    return pieces <= 1


@compiled
def _add_river(
    state: State, row: int, stream: Keys, river_x: int, river_y: int, preset: Preset
) -> None:
    if river_x < 0 and river_y < 0:
        return
    length = state.height[row] if river_x >= 0 else state.width[row]
    bridge = next_between(stream, 0, length - 1) if next_uniform(stream) < BRIDGED_SHARE else -1
    overbuilt = (
        bridge >= 0 and preset.overbuilt_share > 0 and next_uniform(stream) < preset.overbuilt_share
    )
    built = next_uniform(stream) if overbuilt else 0.0
    for along in range(length):
        x, y = (river_x, along) if river_x >= 0 else (along, river_y)
        bridged = along == bridge or (overbuilt and next_uniform(stream) < built)
        set_terrain(state, row, x, y, m.BRIDGE if bridged else m.RIVER)


@compiled
def _heap_up(state: State, row: int, stream: Keys, digits: int) -> None:
    """Gives the inventory and each stack a new size, and stands the agent on any walkable cell."""
    state.x[row], state.y[row] = _random_cell(state, row, stream, m.MERCHANT)
    for item in range(m.ITEMS):
        state.counts[row, m.HELD + item] = _random_number(stream, digits)
        stacks = state.stacks[row, item]
        state.counts[row, m.LYING + item] = 0
        for y in range(state.height[row]):
            for x in range(state.width[row]):
                stacks[y, x] = _random_number(stream, digits) if stacks[y, x] else 0
                state.counts[row, m.LYING + item] += stacks[y, x]


@compiled
def _random_number(stream: Keys, digits: int) -> int:
    """Each length is as likely as another."""
    return next_between(stream, 0, 10 ** next_between(stream, 1, digits) - 1)


@compiled
def _scatter(state: State, row: int, stream: Keys, terrain: int, cells: int) -> None:
    for _ in range(cells):
        x, y = _random_cell(state, row, stream, m.FLAT)
        set_terrain(state, row, x, y, terrain)


@compiled
def _random_cell(state: State, row: int, stream: Keys, last_terrain: int) -> tuple[int, int]:
    """A cell whose terrain is `last_terrain` or one before it."""
    while True:
        x = next_between(stream, 0, state.width[row] - 1)
        y = next_between(stream, 0, state.height[row] - 1)
        if state.terrain[row, y, x] <= last_terrain:
            return x, y
