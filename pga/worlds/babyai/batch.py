"""A batch of Minigrid levels behind the framework's interface."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy from PIL.Image import Image

from pga.core.arrays import Array, Ints, Keys, Rows, allocate_integers
from pga.core.world import Layout, Purpose
from pga.worlds import FIRST_TRAINING_SEED, Missions, Outcome
from pga.worlds.babyai import practice, renderer, view
from pga.worlds.babyai.clauses import VOCABULARY
from pga.worlds.babyai.level import Level

IDLE = VOCABULARY.actions.index("done")
PRACTICE_PATIENCE = 64
MAX_HISTORY = 4_608  # actions in a generated world; no level allows its mission more


class BabyAIWorlds(Missions):
    spaces = view.SPACES

    def __init__(self, count: int, names: Sequence[str], purpose: Purpose) -> None:
        """It generates the levels in `names`, each as often as it is listed."""
        self.names = names
        self.purpose = purpose
        self.levels: dict[int, Level] = {}
        # Minigrid's state is Python objects. These three are enough to build them again.
        self.keys = np.zeros(count, np.uint64)
        self.steps = allocate_integers(count)
        self.history = np.zeros((count, MAX_HISTORY if names else 0), np.uint8)

        self.on_mission = np.zeros(count, bool)
        self._views = np.zeros((count, *self.spaces.fields["view"].shape), np.uint8)
        self._poses = allocate_integers(count, 2)  # the direction and the latest action
        self._verdicts, self._patience = allocate_integers(count), allocate_integers(count)
        self._counts = allocate_integers(count, len(VOCABULARY.quantities))
        self._uncounted = np.zeros(count, bool)

    @property
    def counts(self) -> Ints:
        if len(rows := np.flatnonzero(self._uncounted)):
            self._counts[rows], self._uncounted[rows] = view.count(self._views[rows]), False
        return self._counts

    @property
    def patience(self) -> Ints:
        return self._patience

    def arrays(self) -> Mapping[str, Array]:
        return {"keys": self.keys.view(np.int64), "steps": self.steps, "history": self.history}

    def restore(self) -> None:
        rows, steps = np.arange(len(self.keys)), self.steps.copy()
        self.generate(rows, self.keys)
        self.steps[:] = steps
        for row in rows.tolist():
            for action in self.history[row, : steps[row]].tolist():
                self.levels[row].act(action)
        self._look(rows)

    def generate(self, rows: Rows, keys: Keys) -> None:
        self.keys[rows] = keys
        levels = [
            Level(self.names[key % len(self.names)], FIRST_TRAINING_SEED + (key >> 12))
            for key in keys.tolist()
        ]
        for level in levels if self.purpose == "counting" else ():
            practice.clutter(level)
        self.put(rows, levels)

    def put(self, rows: Rows, levels: Sequence[Level]) -> None:
        self.levels.update(zip(rows.tolist(), levels, strict=True))
        self.steps[rows], self.on_mission[rows] = 0, False
        # What Minigrid gives to `put_next`, its longest clause, unless the mission gets more.
        limits = [
            max(2 * env.room_size**2 * env.num_rows * env.num_cols, env.max_steps)
            for env in (level.env for level in levels)
        ]
        self._patience[rows] = PRACTICE_PATIENCE if self.purpose == "practice" else limits
        self._look(rows)

    def layouts(self, rows: Rows) -> list[Layout]:
        return [{"level": self.levels[row].name, "seed": self.levels[row].seed} for row in rows]

    def observe(self, rows: Rows, goals: Ints | None, out: Array | None = None) -> Array:
        direction, action = np.hsplit(self._poses[rows], 2)
        fields: dict[str, Array] = {
            "view": self._views[rows],
            "direction": direction,
            "action": action,
        }
        return self.spaces.join(
            fields if goals is None else fields | view.encode_goals(goals[rows]), out
        )

    def step(self, rows: Rows, actions: Ints, goals: Ints, undo_wrong: bool) -> Ints:
        moves = zip(rows.tolist(), actions.tolist(), goals[rows].tolist(), strict=True)
        done = [self.levels[row].step(action, tuple(goal)) for row, action, goal in moves]
        if self.names:
            self.history[rows, self.steps[rows]] = actions
            self.steps[rows] += 1
        self._look(rows)
        return np.array(done, np.int64)

    def distance(self, rows: Rows, goals: Ints) -> Ints:
        asked = zip(rows.tolist(), goals[rows].tolist(), strict=True)
        return np.array([self.levels[row].distance(tuple(goal)) for row, goal in asked], np.int64)

    def take_missions(self, rows: Rows) -> list[str]:
        levels = [self.levels[row] for row in rows]
        if self.purpose == "practice":
            return [level.program + "\n".join(practice.errands(level)) for level in levels]
        self.on_mission[rows] = True
        return [level.program for level in levels]

    def overrule(self, rows: Rows, outcomes: Ints) -> Ints:
        """On a mission, only Minigrid's verifier can call an episode completed."""
        verdicts = self._verdicts[rows]
        unfinished = np.where(outcomes == Outcome.COMPLETED, Outcome.TIMEOUT, outcomes)
        ruled = np.where(self.on_mission[rows], np.where(verdicts, verdicts, unfinished), outcomes)
        return np.where((ruled == 0) & (self.steps[rows] == MAX_HISTORY), Outcome.TIMEOUT, ruled)

    def objection(self, row: int, outcome: int) -> str:
        level = self.levels[row]
        if not self.on_mission[row] or outcome not in (Outcome.TIMEOUT, Outcome.WRONG_ACTION):
            return ""
        return {
            Outcome.RUNNING: "the program ended before the mission was done",
            Outcome.TIMEOUT: f"the mission was not done within {level.env.max_steps} actions",
            Outcome.WRONG_ACTION: "the level's verifier failed the mission",
        }[level.verdict]

    def describe(self, row: int) -> str:
        return renderer.describe(self.levels[row])

    def draw(self, row: int, goal: Ints | None) -> Image:
        return renderer.draw(self.levels[row], None if goal is None else tuple(goal.tolist()))

    def _look(self, rows: Rows) -> None:
        if levels := [self.levels[row] for row in rows.tolist()]:
            self._views[rows] = [level.view for level in levels]
            self._poses[rows] = [
                (level.env.agent_dir, IDLE if level.action is None else level.action)
                for level in levels
            ]
            self._verdicts[rows] = [level.verdict for level in levels]
            self._uncounted[rows] = True
