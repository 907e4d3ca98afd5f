"""Mining's `RowKernels`: the rules of the other modules, one row at a time."""

from typing import NamedTuple

from pga.core.arrays import Array, Ints, Keys
from pga.utils.jit import compiled, inlined
from pga.worlds.mining import expert, generator, observation, picture, rules
from pga.worlds.mining.expert import Search
from pga.worlds.mining.generator import Preset
from pga.worlds.mining.picture import Sprites
from pga.worlds.mining.state import State


class World(NamedTuple):
    """The kernels' arguments. Before `select_thread`, the scratch arrays have a thread axis."""

    state: State
    preset: Preset
    sprites: Sprites | None  # None unless the observation is a picture
    search: Search  # scratch
    stream: Keys  # scratch


@inlined
def select_thread(world: World, thread: int) -> World:
    queue, seen, number = world.search
    search = Search(queue[thread], seen[thread], number[thread])
    return World(world.state, world.preset, world.sprites, search, world.stream[thread])


@inlined
def generate(world: World, row: int, key: int) -> None:
    world.stream[0] = key
    generator.generate_row(world.state, row, world.stream, world.preset, world.search)


@inlined
def apply_action(world: World, row: int, action: int, goal: Ints) -> int:
    return rules.apply_action(world.state, row, action, goal, True)


@inlined
def get_distance(world: World, row: int, goal: Ints) -> int:
    return expert.get_distance(world.state, row, goal, world.search)


@inlined
def get_timeout(world: World, row: int) -> int:
    return _get_timeout(world.state.width[row], world.state.height[row])


@inlined
def observe(world: World, row: int, goal: Ints, out: Array) -> None:
    _observe(world.state, row, goal, world.sprites, out)


@compiled
def _observe(state: State, row: int, goal: Ints, sprites: Sprites | None, out: Array) -> None:
    if sprites is None:  # numba removes the other branch only if it tests an argument
        observation.observe_row(state, row, goal, out)
    else:
        picture.observe_row(state, row, goal, sprites, out)


_get_timeout = inlined(rules.get_timeout)
