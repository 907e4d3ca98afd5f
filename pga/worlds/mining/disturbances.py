"""What can befall a world during an episode. Results store the keys, so their meaning is fixed."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pga.core.streams import derive_key
from pga.worlds.mining import state as m
from pga.worlds.mining.rules import set_terrain
from pga.worlds.mining.state import ITEM_NAMES, State


def disturb(state: State, row: int, key: int) -> str:
    """Each kind that is possible is equally likely."""

    def pick(name: str, options: Iterable[Any]) -> Any:
        options = list(options)
        return options[derive_key(key, name) % len(options)]

    terrain, stacks, counts = state.terrain[row], state.stacks[row], state.counts[row]
    bare = (terrain == m.BRIDGE) & ~stacks.any(0)
    bare[state.y[row], state.x[row]] = False
    lying, flats = np.argwhere(stacks), np.argwhere(terrain == m.FLAT)
    targets = {
        "steal": np.argwhere(counts[m.HELD : m.LYING]),
        "take": lying,
        "move": lying if len(flats) else (),
        "wash": np.argwhere(bare),
    }
    if not (possible := [kind for kind, places in targets.items() if len(places)]):
        return ""
    kind = pick("kind", possible)
    target = pick("target", targets[kind])
    if kind == "steal":
        counts[m.HELD + target[0]] -= 1
        return f"one {ITEM_NAMES[target[0]]} is taken from the inventory"
    *item, y, x = target
    if kind == "wash":
        set_terrain(state, row, x, y, m.RIVER)
        return f"the bridge at ({x + 1}, {y + 1}) is washed away"
    stacks[item[0], y, x] -= 1
    if kind == "take":
        counts[m.LYING + item[0]] -= 1
        return f"one {ITEM_NAMES[item[0]]} is taken from ({x + 1}, {y + 1})"
    to_y, to_x = pick("cell", flats)
    stacks[item[0], to_y, to_x] += 1
    return f"one {ITEM_NAMES[item[0]]} is moved from ({x + 1}, {y + 1}) to ({to_x + 1}, {to_y + 1})"
