"""One running Minigrid level, with the verifier's word on each subtask and on the mission."""

from copy import copy
from typing import Any

import gymnasium
from minigrid.envs.babyai.core.verifier import OBJ_TYPES, OBJ_TYPES_NOT_DOOR, ActionInstr, ObjDesc

from pga.worlds import ACHIEVE, Outcome
from pga.worlds.babyai.clauses import CLAUSES, calls, objects_of, read_goal

Goal = tuple[int, ...]
NO_SUCH_OBJECT, NOTHING_HELD = ~0, ~1
# The types that can be each of a subtask's objects.
ROLES = {
    "go_to": [OBJ_TYPES],
    "pick_up": [OBJ_TYPES_NOT_DOOR],
    "open": [["door"]],
    "put_next": [OBJ_TYPES_NOT_DOOR, OBJ_TYPES],
    "drop": [],
}


def list_level_names() -> list[str]:
    return [name for name in gymnasium.registry if name.startswith("BabyAI-")]


class Level:
    def __init__(self, name: str, seed: int) -> None:
        self.name, self.seed = name, seed
        self.env: Any = gymnasium.make(name, disable_env_checker=True).unwrapped
        self.view = self.env.reset(seed=seed)[0]["image"]
        self.action: int | None = None  # the latest
        self.verdict = Outcome.RUNNING  # Minigrid's, on its own mission

        # Sides are told from the first pose and the first places, so keep those.
        start: Any = copy(self.env)
        start.grid = copy(start.grid)
        start.grid.grid = list(start.grid.grid)
        if start.carrying:
            start.grid.set(*start.carrying.init_pos, start.carrying)
        self.start = start
        self._clauses: dict[Goal, ActionInstr | None] = {}

    @property
    def program(self) -> str:
        return "\n".join([f"# {self.env.mission}", *calls(self.env.instrs), ""])

    def clause(self, goal: Goal) -> ActionInstr | None:
        """Minigrid's verifier for a subtask, or None if no objects suit it."""
        if goal not in self._clauses:
            self._clauses[goal] = self._make_clause(*read_goal(goal))
        return self._clauses[goal]

    def distance(self, goal: Goal) -> int:
        """As with "then" in a mission, the action that did one subtask can do the next too."""
        if not (clause := self.clause(goal)):
            return NO_SUCH_OBJECT
        if not objects_of(clause):
            return 1 if self.env.carrying else NOTHING_HELD
        clause.preCarrying = None
        return int(self.action is None or clause.verify_action(self.action) != "success")

    def act(self, action: int) -> None:
        env, ahead = self.env, self.env.front_pos.tolist()
        there = env.grid.get(*ahead)
        observation, reward, terminated, truncated, _ = env.step(action)
        self.view, self.action = observation["image"], action
        if env.grid.get(*ahead) is not there:  # the clauses know where their objects are
            self._clauses.clear()
        if not self.verdict and (terminated or truncated):
            failure = Outcome.WRONG_ACTION if terminated else Outcome.TIMEOUT
            self.verdict = Outcome.COMPLETED if reward > 0 else failure

    def step(self, action: int, goal: Goal) -> bool:
        """Whether the action did the subtask."""
        held = self.env.carrying
        self.act(action)
        if goal[0] == ACHIEVE or not (clause := self.clause(goal)):
            return False
        clause.preCarrying = held
        return bool(clause.verify_action(action) == "success")

    def _make_clause(self, name: str, objects: list[ObjDesc]) -> ActionInstr | None:
        for expected, types in zip(objects, ROLES[name], strict=True):
            self._find(expected, types)
            if not expected.obj_set:
                return None
        if len({each for expected in objects for each in expected.obj_set}) < len(objects):
            return None  # nothing lies next to itself
        if name == "open":
            objects[0].type = "door"
        clause = CLAUSES[name](*objects)
        clause.env = self.env
        return clause

    def _find(self, expected: ObjDesc, types: list[str]) -> None:
        """Gives a description the objects of those types that fitted it at the start and still
        exist, and the places of those that are not in hand."""
        found = zip(*expected.find_matching_objs(self.start), strict=True)
        places = {
            each: first if each.cur_pos is None else each.cur_pos
            for each, first in found
            if each.type in types
        }
        held, cell = self.env.carrying, self.env.grid.get
        lying = {each: at for each, at in places.items() if each is not held and cell(*at) is each}
        expected.obj_set = [each for each in places if each in lying or each is held]
        expected.obj_poss = list(lying.values())
