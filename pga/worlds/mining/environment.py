"""The mining world behind the framework's interface."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
lazy from PIL.Image import Image

from pga.core.arrays import CACHE_LINE, Array, Bools, Ints, Keys, Rows, allocate_integers
from pga.core.vocabulary import Vocabulary, load_vocabulary
from pga.core.world import Environment, FusedStepInputs, Layout, Pictured, Purpose, Solved
from pga.utils.errors import DataError, PgaError
from pga.utils.files import DATA, PACKAGE
from pga.worlds.mining import expert, generator, kernels, observation, picture, reach, rules
from pga.worlds.mining.disturbances import disturb
from pga.worlds.mining.generator import Preset, create_preset
from pga.worlds.mining.layout import SIGNS, get_map_size, load_state, read_layout, write_layouts
from pga.worlds.mining.ledger import PlacementLedger
from pga.worlds.mining.renderer import describe, draw
from pga.worlds.mining.state import GOTO, ITEMS, SUBTASKS, TERRAINS, State


class MiningWorlds(Solved):
    counting = Preset(
        min_side=5, max_side=16, max_walls=0.0, max_items=120, max_held=120, max_clutter=0.7
    )
    spaces_for = staticmethod(observation.spaces_for)
    steady = True

    def __init__(self, state: State, preset: Preset) -> None:
        side = state.terrain.shape[1]
        self.state = state
        self.preset = preset
        self.spaces = self.spaces_for(side)
        self._search = expert.Search.empty(side)

    @property
    def counts(self) -> Ints:
        return self.state.counts

    @property
    def patience(self) -> Ints:
        return rules.get_timeout(self.state.width, self.state.height)

    def arrays(self) -> Mapping[str, Array]:
        return self.state._asdict()

    def generate(self, rows: Rows, keys: Keys) -> None:
        generator.generate(self.state, rows, keys.copy(), self.preset, self._search)

    def layouts(self, rows: Rows) -> list[Layout]:
        return write_layouts(self.state, rows)

    def observe(self, rows: Rows, goals: Ints | None, out: Array | None = None) -> Array:
        out = self.spaces.empty(len(rows)) if out is None else out
        self._observe(rows, allocate_integers(len(self.counts), 0) if goals is None else goals, out)
        return out

    def step(self, rows: Rows, actions: Ints, goals: Ints, undo_wrong: bool) -> Ints:
        effects = allocate_integers(len(rows))
        rules.step(self.state, rows, actions, goals, undo_wrong, effects)
        return effects

    def distance(self, rows: Rows, goals: Ints) -> Ints:
        return self._searched(expert.distance, rows, goals, np.int64)

    def expert_actions(self, rows: Rows, goals: Ints) -> Ints:
        return self._searched(expert.first_actions, rows, goals, np.int64)

    def fulfil(self, rows: Rows, goals: Ints) -> Bools:
        return self._searched(expert.fulfil, rows, goals, np.bool_)

    def get_fused_step_inputs(self, thread_count: int) -> FusedStepInputs:
        preset, side = self.preset, self.state.terrain.shape[1]
        search = expert.Search.empty(side, thread_count)
        streams = np.zeros((thread_count, CACHE_LINE), np.uint64)
        sprites = picture.sprites() if self.spaces.tile else None
        world = kernels.World(self.state, preset, sprites, search, streams)
        # No action creates an item, so no count ever exceeds the generated total.
        fits_in_bytes = preset.max_items + preset.max_held <= 255 and not preset.max_digits
        return FusedStepInputs(kernels, world, "uint8" if fits_in_bytes else self.spaces.dtype)

    def facts(self, rows: Rows, facts: Ints) -> Bools:
        true = np.zeros(len(rows), bool)
        reach.facts(self.state, rows, facts, self._search, true)
        return true

    def create_ledger(self) -> PlacementLedger:
        return PlacementLedger(self.state)

    def here(self, rows: Rows) -> Ints:
        return np.stack([self.state.x[rows], self.state.y[rows]], axis=1) + 1

    def disturb(self, row: int, key: int) -> str:
        return disturb(self.state, row, key)

    def draw(self, row: int, goal: Ints | None) -> Image:
        return draw(self.state, row, goal)

    def describe(self, row: int) -> str:
        return describe(self.state, row)

    def _observe(self, rows: Rows, goals: Ints, out: Array) -> None:
        observation.observe(self.state, rows, goals, out)

    def _searched(self, kernel: Callable[..., None], rows: Rows, goals: Ints, dtype: type) -> Array:
        out: Array = np.empty(len(rows), dtype)
        kernel(self.state, rows, goals, self._search, out)
        return out


class PicturedWorlds(MiningWorlds, Pictured):
    # Tiles are read one by one, so small maps teach all there is, and show the inventory oftener.
    counting = Preset(
        min_side=4,
        max_side=5,
        max_walls=0.0,
        max_items=12,
        max_held=1,
        max_clutter=0.5,
        max_digits=4,
    )
    spaces_for = staticmethod(picture.spaces_for)

    def tile_counts(self, rows: Rows) -> Ints:
        return picture.tile_counts(self.state, rows)

    def _observe(self, rows: Rows, goals: Ints, out: Array) -> None:
        picture.observe(self.state, rows, goals, picture.sprites(), out)


OBSERVATIONS = {"symbols": MiningWorlds, "pixels": PicturedWorlds}


class Mining(Environment):
    observations = tuple(OBSERVATIONS)
    goal_fields = ("goal",)
    policy = "pga.nets.ModulatedPolicy"
    perception = "pga.perception.model.Perception"
    planner = PACKAGE / "pretrained" / "planners" / "mining.pt"

    def __init__(self, name: str, observation: str = "symbols", **preset: Any) -> None:
        super().__init__(name, observation)
        if observation == "pixels":
            self.policy = "pga.nets.PixelPolicy"
            self.perception = "pga.perception.pixels.PixelPerception"
        else:
            self.fact_perception = "pga.perception.reach.ReachPerception"
        self.splits = DATA / "programs" / name
        self._worlds = OBSERVATIONS[observation]
        self.preset = create_preset(preset)
        self.vocabulary = load_vocabulary("mining")
        _check_vocabulary(self.vocabulary)
        self.extent = self.preset.max_side
        self.spaces = self._worlds.spaces_for(self.extent)

    def get_options(self) -> dict[str, Any]:
        return self.preset._asdict()

    def replace_options(self, options: Mapping[str, Any]) -> Mining:
        if options.get("max_side", self.extent) != self.extent:
            raise PgaError("practice.max_side would change the size of the observation")
        environment = copy.copy(self)
        environment.preset = create_preset(self.get_options() | dict(options))
        return environment

    def write_goals(self, observations: dict[str, Array], goals: Ints | None) -> None:
        if self.spaces.tile:  # a picture's goal mark is drawn over the map, and cannot be removed
            return super().write_goals(observations, goals)
        observation.write_goals(observations["map"], observations["goal"], goals)

    def find_done_goals(self, observations: Mapping[str, Array], goals: Ints) -> Bools:
        return (goals[:, 0] == GOTO) & (goals[:, 1:3] == observations["position"] + 1).all(1)

    def worlds(self, count: int, purpose: Purpose = "evaluation") -> MiningWorlds:
        preset = self.preset
        if purpose == "counting":  # larger counts, but no terrain that the preset rules out
            preset = self._worlds.counting._replace(
                river_share=self._worlds.counting.river_share if preset.river_share else 0.0,
                clutter_rivers=int(preset.river_share > 0),
                clutter_walls=int(preset.max_walls > 0),
            )
        return self._worlds(State.empty(count, preset.max_side), preset)

    def read_layout(self, data: object) -> Layout:
        return read_layout(data)

    def extent_of(self, layout: Layout) -> int:
        return max(get_map_size(layout))

    def check_fits(self, layout: Layout) -> None:
        if self.extent_of(layout) > self.extent:
            width, height = get_map_size(layout)
            raise DataError(
                f"the map is {width} x {height}, but an agent trained on '{self.name}' "
                f"sees at most {self.extent} x {self.extent}; checkpoint=mining-general takes any"
            )

    def load(self, layouts: Sequence[Layout]) -> MiningWorlds:
        side = max(self.extent, *map(self.extent_of, layouts))
        return self._worlds(load_state(layouts, side), self.preset)


def _check_vocabulary(vocabulary: Vocabulary) -> None:
    """The compiled rules check no bounds, so a name that they lack would read foreign memory."""
    items, path = vocabulary.symbols["item"], vocabulary.directory / "vocabulary.yaml"
    crafts = [f"{verb}_{item.lower()}" for verb in ("mine", "place", "sell") for item in items]
    actions = ["up", "down", "left", "right", *crafts, "build_bridge"]
    if vocabulary.actions != actions:
        raise PgaError(f"{path}: for these items, `actions` must be [{', '.join(actions)}]")
    if len(set(SIGNS)) < len(SIGNS):
        raise PgaError(f"{path}: each item needs a first letter of its own, other than A and M")
    expected = {"item": ITEMS, "terrain": TERRAINS, "subtasks": SUBTASKS}
    for key, names in (vocabulary.symbols | {"subtasks": vocabulary.subtask_names}).items():
        if len(names) != expected.get(key, 0):
            raise PgaError(
                f"{path}: `{key}` lists {len(names)} names ({', '.join(names)}), "
                f"but the mining simulator has {expected.get(key, 0)}"
            )
