"""An episode is a program and a world. A result is what an agent made of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pga.core.world import Layout
from pga.lang.program import Program


@dataclass(frozen=True, slots=True)
class Episode:
    id: str
    program: Program
    world: Layout
    origin: str = ""  # the file and line that the world came from, for messages
    fewest: int | None = None  # extra subtasks that can repair it, where a suite knows
    is_mission: bool = False  # the program was drawn together with the world


class Repair(NamedTuple):
    """One decision of a planner."""

    step: int  # how many actions came before it
    blocked: str  # a subtask
    condition: str  # what that needs and lacks
    chosen: str  # the subtask that is to bring it about, or "" where there was none
    weighed: int = 0  # candidates, at any depth
    note: str = ""

    def __str__(self) -> str:
        choice = f"chose {self.chosen}" if self.chosen else "nothing helps"
        note = f" ({self.note})" if self.note else ""
        return f"{self.blocked} needs {self.condition}: {choice}{note}"


class Disturbance(NamedTuple):
    step: int
    key: int  # with the world's state, it decides what happens
    what: str

    def __str__(self) -> str:
        return f"disturbance: {self.what}"


@dataclass(frozen=True, slots=True)
class Result:
    episode: Episode
    outcome: str  # "completed", or the kind of failure
    reason: str  # what went wrong, if anything
    actions: list[str]
    issued: list[str]  # the agent's subtasks
    subtasks: int  # how many were done
    shortest: int | None  # the fewest actions for them; None if repaired, disturbed or unknown
    misread: list[int]  # which of the agent's queries, counted from 0, it answered wrongly
    repairs: list[Repair] | None = None  # None unless it ran with repair
    extra: int = 0  # crafts that the judge let pass as repairs
    disturbances: list[Disturbance] = field(default_factory=list)

    @property
    def completed(self) -> bool:
        return self.outcome == "completed"

    @property
    def verdict(self) -> str:
        if self.completed:
            shortest = "" if self.shortest is None else f" (shortest {self.shortest})"
            return f"completed in {len(self.actions)} steps{shortest}"
        return f"{self.outcome}: {self.reason}"
