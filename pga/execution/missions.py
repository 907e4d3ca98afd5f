"""The programs of a batch of worlds that set their own missions."""

from functools import lru_cache, partial

from pga.core.arrays import Rows
from pga.core.vocabulary import Vocabulary
from pga.core.world import Missions, Worlds
from pga.lang.interpreter import BytecodeTable
from pga.lang.program import build_program, parse
from pga.lang.tree import Module, Procedure
from pga.utils.errors import PgaError

SLOTS = 32  # the interpreter's arrays are made before any mission is known
IDLE = Module((Procedure("run", (), ()),), ())


class MissionTable:
    def __init__(self, vocabulary: Vocabulary, worlds: Worlds) -> None:
        assert isinstance(worlds, Missions)
        self.worlds = worlds
        self._parse = lru_cache(4_096)(partial(parse, name="mission", vocabulary=vocabulary))
        self._programs = [build_program(IDLE, vocabulary)] * len(worlds.counts)

    def take(self, rows: Rows) -> None:
        for row, source in zip(rows, self.worlds.take_missions(rows), strict=True):
            self._programs[row] = program = self._parse(source)
            if program.code.slots > SLOTS:
                raise PgaError(f"a mission has over {SLOTS} variables, loops and calls:\n{source}")

    def library(self) -> BytecodeTable:
        """Its program i is the mission of row i."""
        return BytecodeTable.of(self._programs)._replace(slots=SLOTS)
