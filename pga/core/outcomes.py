"""How actions and episodes turn out."""

from enum import IntEnum


class Effect(IntEnum):
    """What one action did for the subtask at hand."""

    NONE = 0  # a move on the way, or an action that could not take effect
    DONE = 1
    WRONG = 2  # a craft that the subtask did not ask for


class Outcome(IntEnum):
    RUNNING = 0
    COMPLETED = 1
    BLOCKED = 2
    WRONG_ACTION = 3
    TIMEOUT = 4
    ENDLESS = 5
    MISPERCEIVED = 6

    @property
    def label(self) -> str:
        return self.name.lower()
