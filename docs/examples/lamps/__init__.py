"""A world of one's own: a robot in a ring of five rooms, each with a lamp.

PYTHONPATH=docs/examples python train.py env=lamps:Lamps total_steps=1e6
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from pga.worlds import DataError, Effect, Environment, Field, Spaces, Vocabulary, Worlds

DIRECTORY = Path(__file__).parent
VOCABULARY = Vocabulary.read(DIRECTORY / "vocabulary.yaml")
ROOMS = VOCABULARY.symbols["room"]
CLOCKWISE, ANTICLOCKWISE, FLIP = range(3)
SWITCH_ON = 0  # a goal is [subtask, room], each numbered as the vocabulary lists them
EACH_ROOM = Field((len(ROOMS),), high=1)
SPACES = Spaces(
    {"robot": EACH_ROOM, "lit": EACH_ROOM, "target": EACH_ROOM}, tuple(VOCABULARY.actions)
)


class Houses(Worlds):
    spaces = SPACES

    def __init__(self, count: int) -> None:
        self.robot = np.zeros(count, np.int64)
        self.lit = np.zeros((count, len(ROOMS)), np.int64)

    @property
    def counts(self) -> ndarray:
        return self.lit

    @property
    def patience(self) -> ndarray:
        return np.full(len(self.robot), 12)

    def arrays(self) -> dict[str, ndarray]:
        return {"robot": self.robot, "lit": self.lit}

    def generate(self, rows: ndarray, keys: ndarray) -> None:
        bits = (keys >> 1).astype(np.int64)  # a key is 64 random bits
        self.lit[rows] = (bits[:, None] >> np.arange(len(ROOMS))) & 1
        self.robot[rows] = (bits >> len(ROOMS)) % len(ROOMS)

    def layouts(self, rows: ndarray) -> list[dict[str, Any]]:
        return [{"robot": ROOMS[self.robot[row]], "lit": self.lit_rooms(row)} for row in rows]

    def observe(self, rows: ndarray, goals: ndarray | None, out: ndarray | None = None) -> ndarray:
        one_hot = np.eye(len(ROOMS))
        fields = {"robot": one_hot[self.robot[rows]], "lit": self.lit[rows]}
        if goals is not None:
            fields["target"] = one_hot[goals[rows, 1]]
        return self.spaces.join(fields, out)

    def step(self, rows: ndarray, actions: ndarray, goals: ndarray, undo_wrong: bool) -> ndarray:
        self.robot[rows] += (actions == CLOCKWISE) * 1 - (actions == ANTICLOCKWISE)
        self.robot[rows] %= len(ROOMS)
        flips = actions == FLIP
        wrong = flips & (self.robot[rows] != goals[rows, 1])
        self.lit[rows, self.robot[rows]] ^= flips & ~(wrong & undo_wrong)
        return np.select([wrong, flips], [Effect.WRONG, Effect.DONE], Effect.NONE)

    def distance(self, rows: ndarray, goals: ndarray) -> ndarray:
        subtask, room = goals[rows].T
        return (self.lit[rows, room] != (subtask == SWITCH_ON)).astype(np.int64)

    def describe(self, row: int) -> str:
        return "\n".join(
            f"{name}: {'on' if self.lit[row, room] else 'off'}"
            + (", robot here" if room == self.robot[row] else "")
            for room, name in enumerate(ROOMS)
        )

    def lit_rooms(self, row: int) -> list[str]:
        return [ROOMS[room] for room in np.flatnonzero(self.lit[row])]


class Lamps(Environment):
    vocabulary = VOCABULARY
    spaces = SPACES
    splits = DIRECTORY
    goal_fields = ("target",)

    def worlds(self, count: int, purpose: str = "evaluation") -> Houses:
        return Houses(count)

    def write_goals(self, observations: dict[str, ndarray], goals: ndarray | None) -> None:
        observations["target"][:] = 0 if goals is None else np.eye(len(ROOMS))[goals[:, 1]]

    def find_done_goals(self, observations: Mapping[str, ndarray], goals: ndarray) -> ndarray:
        is_lit = observations["lit"][np.arange(len(goals)), goals[:, 1]]
        return np.asarray(is_lit == (goals[:, 0] == SWITCH_ON))

    def read_layout(self, data: object) -> dict[str, Any]:
        match data:
            case {"robot": robot, "lit": [*lit]} if all(room in ROOMS for room in [robot, *lit]):
                return {"robot": robot, "lit": [room for room in ROOMS if room in lit]}
        raise DataError(f'a house has a room as "robot" and a list as "lit", out of {ROOMS}')

    def load(self, layouts: Sequence[dict[str, Any]]) -> Houses:
        houses = Houses(len(layouts))
        houses.robot[:] = [ROOMS.index(layout["robot"]) for layout in layouts]
        houses.lit[:] = [[room in layout["lit"] for room in ROOMS] for layout in layouts]
        return houses
