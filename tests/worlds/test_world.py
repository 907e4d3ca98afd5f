import numpy as np
import pytest
from scipy.ndimage import label
from support import WORLD

from pga.core.streams import derive_stream, draw_keys
from pga.worlds import load_environment
from pga.worlds.mining import state as m

PRESETS = {"standard": (5, 8, 0, 8), "large": (12, 16, 0, 24), "maze": (8, 12, 0.2, 8)}


def generated(name, count):
    worlds, rows = load_environment(name).worlds(count), np.arange(count)
    worlds.generate(rows, draw_keys(derive_stream("tests"), rows))
    return worlds, rows


def test_the_vocabulary_and_the_simulator_number_names_alike(standard):
    vocabulary = standard.vocabulary
    for names in (vocabulary.symbols["terrain"], vocabulary.subtask_names):
        assert [getattr(m, name.upper()) for name in names] == list(range(len(names)))
    firsts = [vocabulary.actions[i] for i in (m.MINE_WOOD, m.PLACE_WOOD, m.SELL_WOOD, m.BUILD)]
    assert firsts == ["mine_wood", "place_wood", "sell_wood", "build_bridge"]


@pytest.mark.parametrize("name", PRESETS)
def test_generated_worlds_keep_to_their_preset(name):
    low, high, walls, items = PRESETS[name]
    state = generated(name, 3000)[0].state
    assert set(state.width) == set(state.height) == set(range(low, high + 1))
    assert set(state.counts[:, :3].flat) == set(range(16))
    assert set(state.counts[:, 3:6].flat) == set(range(items + 1))
    _, bridges, merchants, wall_cells, rivers = state.counts[:, 6:].T
    assert (wall_cells / (state.width * state.height)).max() == pytest.approx(walls)
    assert (rivers > 0).mean() == pytest.approx(0.6, abs=0.03)
    assert bridges[rivers > 0].mean() == pytest.approx(0.5, abs=0.04)
    assert (merchants > 0).mean() == pytest.approx(0.75, abs=0.03)
    assert set(merchants) == {0, 2, 3, 4}

    for terrain, river in zip(state.terrain[:500], rivers, strict=False):
        water = np.isin(terrain, [m.RIVER, m.BRIDGE])
        assert label((terrain < m.WALL) & ~water)[1] == (2 if river else 1)
        for y, x in np.argwhere(water):
            assert m.WALL not in terrain[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]


@pytest.mark.parametrize("name", PRESETS)
def test_a_world_survives_being_written_and_read(name):
    worlds, rows = generated(name, 300)
    environment = load_environment(name)
    loaded = environment.load([environment.read_layout(layout) for layout in worlds.layouts(rows)])
    for key, array in worlds.arrays().items():
        np.testing.assert_array_equal(loaded.arrays()[key], array)


def test_random_actions_keep_the_invariants():
    worlds, rows = generated("maze", 500)
    state, chance = worlds.state, np.random.default_rng(0)
    goals, built = np.tile([m.GOTO, 1, 1, 0], (500, 1)), 0
    for _ in range(300):
        counts, actions = state.counts.copy(), chance.integers(14, size=500)
        x, y = state.x.copy(), state.y.copy()
        worlds.step(rows, actions, goals, False)

        assert (abs(state.x - x) + abs(state.y - y) <= (actions < 4)).all()
        assert (state.terrain[rows, state.y, state.x] < m.WALL).all()
        assert state.counts.min() >= 0 <= state.stacks.min()
        assert not (state.stacks.sum(1) * (state.terrain >= m.WALL)).any()
        np.testing.assert_array_equal(state.counts[:, 3:6], state.stacks.sum((2, 3)))
        cells = [(state.terrain == terrain).sum((1, 2)) for terrain in range(5)]
        np.testing.assert_array_equal(state.counts[:, 6:].T, cells)
        change = state.counts - counts
        lost, bridges = -change[:, :6].sum(1), change[:, m.CELLS + m.BRIDGE]
        assert ((lost == 0) | ((lost == 1) & (actions >= m.SELL_WOOD))).all()
        np.testing.assert_array_equal(bridges, lost * (actions == m.BUILD))
        built += bridges.sum()
    assert built > 100


def test_the_observation_holds_the_map_the_inventory_and_the_goal(standard):
    worlds = standard.load([standard.read_layout(WORLD | {"items": [["Gold", 3, 1, 9000]]})])
    seen = worlds.spaces.split(
        worlds.observe(np.array([0]), np.array([[m.PLACE, m.ITEM_NAMES.index("Iron"), 1, 2]]))
    )
    planes = [
        {(x + 1, y + 1): plane[y, x] for y, x in np.argwhere(plane)} for plane in seen["map"][0]
    ]
    assert len(planes[0]) == 7
    assert planes[1:] == [
        {},
        {(2, 2): 1},
        {(2, 3): 1},
        {},
        {(1, 3): 1},
        {(3, 3): 1},
        {(3, 1): 9001},
        {(1, 2): 1},
    ]
    assert seen["position"].tolist() == [[0, 0]]
    assert seen["inventory"].tolist() == [[0, 1, 0]]
    assert seen["goal"].tolist() == [[0, 0, 1, 0, 0, 0, 1, 0]]


def test_every_kind_of_cell_looks_different(standard):
    layouts = [{"map": [f"A{sign}"]} for sign in ".=M#~WIG"]
    layouts += [
        {"map": ["A."], "items": [["Gold", x, 1, count]]} for x, count in [(1, 1), (2, 2), (2, 3)]
    ]
    worlds = standard.load([standard.read_layout(layout) for layout in layouts])
    assert len({worlds.draw(row, None).tobytes() for row in range(len(layouts))}) == len(layouts)
