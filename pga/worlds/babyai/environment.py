"""BabyAI as an environment: which levels there are, and how a file names a world."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pga.core.arrays import Array, Ints
from pga.core.world import Layout, Purpose
from pga.utils.errors import format_input, format_suggestion
from pga.worlds import DataError, Levels
from pga.worlds.babyai.batch import BabyAIWorlds
from pga.worlds.babyai.clauses import VOCABULARY
from pga.worlds.babyai.level import Level, list_level_names
from pga.worlds.babyai.view import SPACES, encode_goals


class BabyAI(Levels):
    vocabulary = VOCABULARY
    spaces = SPACES
    goal_fields = "subtask", "objects"
    policy = "pga.nets.MappingPolicy"
    perception = "pga.perception.view.ViewPerception"

    def __init__(
        self, name: str, observation: str, levels: Sequence[str], practice: Sequence[str] = ()
    ) -> None:
        super().__init__(name, observation)
        self.levels = [_known(level) for level in levels]
        self.practice = [*self.levels, *map(_known, practice)]

    def get_options(self) -> dict[str, Any]:
        return {"levels": self.levels, "practice": self.practice}

    def write_goals(self, observations: dict[str, Array], goals: Ints | None) -> None:
        fields = {} if goals is None else encode_goals(goals)
        for name in self.goal_fields:
            observations[name][:] = fields.get(name, 0)

    def worlds(self, count: int, purpose: Purpose = "evaluation") -> BabyAIWorlds:
        return BabyAIWorlds(count, self.practice if purpose == "practice" else self.levels, purpose)

    def mission(self, level: str, seed: int) -> tuple[Layout, str]:
        started = Level(_known(level), seed)
        return {"level": level, "seed": seed, "mission": started.env.mission}, started.program

    def read_layout(self, data: object) -> Layout:
        keys = {"level", "seed", "mission"}
        if not isinstance(data, dict) or not {"level", "seed"} <= data.keys() <= keys:
            raise DataError('a BabyAI world has a "level", a "seed" and perhaps its "mission"')
        level, seed = _known(data["level"]), str(data["seed"]).strip()
        if not (seed.isascii() and seed.isdigit() and len(seed) <= 20):
            raise DataError(
                f"the seed is a whole number from 0, not {format_input(seed)}", ("seed",)
            )
        if "mission" not in data:
            return {"level": level, "seed": int(seed)}
        layout = self.mission(level, int(seed))[0]
        if str(data["mission"]).lower().split() != layout["mission"].split():
            raise DataError(
                f"with this seed, this Minigrid gives the mission {layout['mission']!r}, "
                f"not {format_input(data['mission'])}",
                ("mission",),
            )
        return layout

    def load(self, layouts: Sequence[Layout]) -> BabyAIWorlds:
        worlds = BabyAIWorlds(len(layouts), (), "evaluation")
        worlds.put(
            np.arange(len(layouts)), [Level(each["level"], each["seed"]) for each in layouts]
        )
        worlds.on_mission[:] = ["mission" in each for each in layouts]
        return worlds


def _known(level: object) -> str:
    if level not in list_level_names():
        hint = format_suggestion(level, list_level_names()) or format_suggestion(
            f"BabyAI-{level}-v0", list_level_names()
        )
        raise DataError(f"unknown level {format_input(level)}{hint}", ("level",))
    return str(level)
