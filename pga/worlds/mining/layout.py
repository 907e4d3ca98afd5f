"""Worlds as they stand in files: checking them, loading them and writing them back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pga.core.arrays import Rows
from pga.core.world import Layout
from pga.utils.errors import DataError, format_input, format_unknown_name
from pga.worlds.mining import state as m
from pga.worlds.mining.state import ITEM_NAMES, State

TERRAIN_SIGNS = ".=M#~"
ITEM_SIGNS = "".join(name[0].upper() for name in ITEM_NAMES)
AGENT_SIGN = "A"
SIGNS = TERRAIN_SIGNS + ITEM_SIGNS + AGENT_SIGN
NOTHING = (None, "", "null", "~")  # as JSON and YAML write it
KEYS = ("map", "inventory", "items")

Where = tuple[str | int, ...]


def read_layout(data: object) -> Layout:
    """Checks a world and gives it with all three keys and the usual spellings."""
    if not isinstance(data, dict):
        raise DataError(f"a world is a mapping with the key 'map', not {format_input(data)}")
    for key in data:
        if key not in KEYS:
            raise DataError(format_unknown_name("key", key, KEYS), (key,))
    rows = _read_map(data.get("map"))
    inventory = _read_inventory(data.get("inventory"))
    items = _read_items(data.get("items"), rows)

    cells = "".join(rows)
    for name, sign in zip(ITEM_NAMES, ITEM_SIGNS, strict=True):
        total = (
            inventory[name] + cells.count(sign) + sum(n for item, _, _, n in items if item == name)
        )
        if total > m.MAX_COUNT:
            cause = f"{total:,} {name} in all is more than the limit of {m.MAX_COUNT:,}"
            raise DataError(cause, ("items",) if items else ("inventory",))
    return {"map": rows, "inventory": inventory, "items": items}


def _read_map(rows: object) -> list[str]:
    if isinstance(rows, str):  # a YAML block of text
        rows = [row.strip() for row in rows.strip().splitlines()]
    if not isinstance(rows, list) or not rows:
        raise DataError("a world needs a 'map': a list of rows", ("map",))
    agents = 0
    for index, row in enumerate(rows):
        where, name = ("map", index), f"row {index + 1} of the map"
        if not isinstance(row, str) or not row:
            raise DataError(f"{name} is not text; in YAML, put quotes around each row", where)
        if max(len(row), len(rows)) > m.MAX_SIDE:
            limit = f"the limit of {m.MAX_SIDE} x {m.MAX_SIDE}"
            raise DataError(f"the map is {len(row)} x {len(rows)}, larger than {limit}", where)
        if unknown := row.strip(SIGNS):
            raise DataError(
                f"{name} has {format_input(unknown[0])}, which is none of {' '.join(SIGNS)}", where
            )
        if len(row) != len(rows[0]):
            raise DataError(f"{name} has {len(row)} cells, but row 1 has {len(rows[0])}", where)
        if (agents := agents + row.count(AGENT_SIGN)) > 1:
            raise DataError(f"{name} has a second agent 'A'; a map has exactly one", where)
    if not agents:
        raise DataError("the map has no agent 'A'; it needs exactly one", ("map",))
    return rows


def _read_inventory(data: object) -> dict[str, int]:
    held: dict[str, int] = {}
    if not isinstance(data, dict) and data not in NOTHING:
        raise DataError("the inventory is a mapping, such as {Wood: 3}", ("inventory",))
    for key, count in data.items() if isinstance(data, dict) else ():
        name = _item(key, ("inventory", key))
        if name in held:
            raise DataError(f"the inventory lists {name} twice", ("inventory", key))
        held[name] = _whole(count, f"the count of {name}", ("inventory", key))
    return {name: held.get(name, 0) for name in ITEM_NAMES}


def _read_items(data: object, rows: list[str]) -> list[list[Any]]:
    if not isinstance(data, list) and data not in NOTHING:
        raise DataError("'items' is a list of [item, x, y, count]", ("items",))
    items = []
    for index, entry in enumerate(data if isinstance(data, list) else ()):
        where = ("items", index)
        if not isinstance(entry, list) or len(entry) != 4:
            raise DataError("each entry of 'items' is [item, x, y, count]", where)
        name, x, y = (
            _item(entry[0], where),
            _whole(entry[1], "x", where),
            _whole(entry[2], "y", where),
        )
        if not (1 <= x <= len(rows[0]) and 1 <= y <= len(rows)):
            raise DataError(
                f"{name} at ({x}, {y}) is off the {len(rows[0])} x {len(rows)} map", where
            )
        if rows[y - 1][x - 1] in TERRAIN_SIGNS[m.WALL :]:
            raise DataError(f"{name} at ({x}, {y}) lies on a cell that is not walkable", where)
        items.append([name, x, y, _whole(entry[3], f"the count of {name}", where)])
    return items


def _item(name: object, where: Where) -> str:
    if isinstance(name, str) and name.capitalize() in ITEM_NAMES:
        return name.capitalize()
    raise DataError(format_unknown_name("item", name, ITEM_NAMES), where)


def _whole(value: Any, what: str, where: Where) -> int:
    """YAML gives every number as text, and data frames write 3 as 3.0."""
    try:
        if not isinstance(value, bool) and (number := float(value)).is_integer():
            if number > m.MAX_COUNT:
                raise DataError(
                    f"{what} is {format_input(value)}, more than the limit of {m.MAX_COUNT:,}",
                    where,
                )
            if number >= 0:
                return int(number)
    except TypeError, ValueError, OverflowError:
        pass
    raise DataError(
        f"{what} must be a whole number and not negative, but is {format_input(value)}", where
    )


def load_state(layouts: Sequence[Layout], side: int) -> State:
    """A batch of clean layouts, none of them larger than `side`."""
    state = State.empty(len(layouts), side)
    text = "".join(
        "".join(row.ljust(side) for row in layout["map"]).ljust(side * side) for layout in layouts
    )
    signs = np.frombuffer(text.encode(), np.uint8).reshape(state.terrain.shape)
    state.terrain[signs != ord(" ")] = m.FLAT
    for terrain, sign in enumerate(TERRAIN_SIGNS):
        state.terrain[signs == ord(sign)] = terrain
    for item, sign in enumerate(ITEM_SIGNS):
        state.stacks[:, item] = signs == ord(sign)
    _, state.y[:], state.x[:] = np.nonzero(signs == ord(AGENT_SIGN))
    for row, layout in enumerate(layouts):
        state.width[row], state.height[row] = get_map_size(layout)
        for name, x, y, count in layout["items"]:
            state.stacks[row, ITEM_NAMES.index(name), y - 1, x - 1] += count
    state.counts[:, : m.LYING] = [list(layout["inventory"].values()) for layout in layouts]
    state.counts[:, m.LYING : m.CELLS] = state.stacks.sum((2, 3))
    for terrain in range(m.TERRAINS):
        state.counts[:, m.CELLS + terrain] = (state.terrain == terrain).sum((1, 2))
    return state


def write_layouts(state: State, rows: Rows) -> list[Layout]:
    terrain, stacks = state.terrain[rows], state.stacks[rows]
    signs = np.frombuffer(f"{TERRAIN_SIGNS} ".encode(), np.uint8)[terrain]
    signs[np.arange(len(rows)), state.y[rows], state.x[rows]] = ord(AGENT_SIGN)
    for item, sign in enumerate(ITEM_SIGNS):
        shown = (signs == ord(TERRAIN_SIGNS[m.FLAT])) & (stacks[:, item] > 0)
        signs[shown] = ord(sign)
        stacks[:, item] -= shown

    side, inventories = terrain.shape[1], state.counts[rows, : m.LYING].tolist()
    lines = np.strings.rstrip(signs.view(f"S{side}")[..., 0]).astype(str).tolist()
    layouts: list[Layout] = [
        {
            "map": [*filter(None, map_)],
            "inventory": dict(zip(ITEM_NAMES, held, strict=True)),
            "items": [],
        }
        for map_, held in zip(lines, inventories, strict=True)
    ]
    hidden = zip(np.argwhere(stacks).tolist(), stacks[stacks > 0].tolist(), strict=True)
    for (index, item, y, x), count in hidden:
        layouts[index]["items"].append([ITEM_NAMES[item], x + 1, y + 1, count])
    return layouts


def get_map_size(layout: Layout) -> tuple[int, int]:
    """Width and height."""
    return len(layout["map"][0]), len(layout["map"])
