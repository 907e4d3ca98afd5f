"""A decision among the subtasks that could clear a condition, and the plain ways to make it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pga.core.streams import derive_key
from pga.lang.conditions import Test
from pga.repair.domain import Subtask


class Candidate(NamedTuple):
    subtask: Subtask
    test: Test  # which it is to pass
    gap: int  # by how much that test's count has to change


class Attempt(NamedTuple):
    """A repair that was carried out."""

    candidate: Candidate
    worked: bool  # the count moved the right way


@dataclass
class Decision:
    blocked: str  # a subtask
    candidates: list[Candidate]  # two or more
    cost: Callable[[Candidate], float]  # about how many subtasks it would take; inf if hopeless
    attempts: Sequence[Attempt]  # so far in this episode
    error: str  # the latest dead end, if any
    program: Sequence[str]  # its lines
    line: int  # at which it stands, from 1
    done: Callable[[], list[str]]  # the program's subtasks so far
    recent: Callable[[], list[str]]  # the agent's latest actions
    episode: str  # its id
    key: int  # for any randomness; it follows from the seed and the episode
    note: str = ""  # a chooser may leave one for the trace


class Chooser(Protocol):
    def choose(self, decision: Decision) -> int:
        """The index of a candidate."""


class RandomChooser:
    def choose(self, decision: Decision) -> int:
        return derive_key(decision.key) % len(decision.candidates)


class CheapestChooser:
    def choose(self, decision: Decision) -> int:
        costs = list(map(decision.cost, decision.candidates))
        return costs.index(min(costs))
