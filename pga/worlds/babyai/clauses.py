"""Subtasks as the clauses of Minigrid's verifier, and its missions as programs."""

from collections.abc import Iterator, Sequence
from typing import Any

from minigrid.envs.babyai.core import verifier
from minigrid.envs.babyai.core.verifier import ObjDesc

from pga.core.vocabulary import load_vocabulary

VOCABULARY = load_vocabulary("babyai")
COLOURS, TYPES, SIDES = KINDS = list(VOCABULARY.symbols.values())
WORDS = {each: None if each == kind[-1] else each.lower() for kind in KINDS for each in kind}


class Drop(verifier.ActionInstr):  # type: ignore[misc]
    """The one subtask that no mission has."""

    preCarrying = None  # Minigrid's name for what was held before the action

    def surface(self, env: Any) -> str:
        return "drop it"

    def verify_action(self, action: int) -> str:
        return "success" if self.preCarrying and not self.env.carrying else "continue"


CLAUSES = {
    "go_to": verifier.GoToInstr,
    "pick_up": verifier.PickupInstr,
    "open": verifier.OpenInstr,
    "put_next": verifier.PutNextInstr,
    "drop": Drop,
}
NAMES = {clause: name for name, clause in CLAUSES.items()}


def read_goal(goal: Sequence[int]) -> tuple[str, list[ObjDesc]]:
    """The subtask's name, and the objects that it names."""
    name = VOCABULARY.subtask_names[goal[0]]
    symbols = [VOCABULARY.symbol_names[each] for each in goal[1:][: len(VOCABULARY.subtasks[name])]]
    return name, [description(*symbols[start : start + 3]) for start in range(0, len(symbols), 3)]


def description(colour: str, type_: str, side: str) -> ObjDesc:
    return ObjDesc(WORDS[type_], WORDS[colour], WORDS[side])


def call(name: str, *objects: ObjDesc) -> str:
    """A subtask as a program has it."""
    symbols = (
        word.capitalize() if word else kind[-1]
        for each in objects
        for word, kind in zip((each.color, each.type, each.loc), KINDS, strict=True)
    )
    return f"{name}({', '.join(symbols)})"


def calls(mission: verifier.Instr) -> Iterator[str]:
    """The subtasks of a mission, in an order that its "and", "then" and "after" allow."""
    if isinstance(mission, verifier.SeqInstr):
        parts = mission.instr_a, mission.instr_b
        for part in reversed(parts) if isinstance(mission, verifier.AfterInstr) else parts:
            yield from calls(part)
    else:
        yield call(NAMES[type(mission)], *objects_of(mission))


def objects_of(clause: verifier.ActionInstr) -> list[ObjDesc]:
    names = ("desc", "desc_move", "desc_fixed")
    return [getattr(clause, name) for name in names if hasattr(clause, name)]
