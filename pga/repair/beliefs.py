"""What perception says of a batch of worlds at one moment. It is asked only what is needed."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from pga.core.arrays import Bools, Ints, Rows, allocate_integers
from pga.core.ledger import Ledger
from pga.core.protocols import Counter, FactPerceiver
from pga.core.world import Worlds
from pga.lang.conditions import Argument, Subject
from pga.repair.domain import Domain, Numbers


class Beliefs:
    """The first row to ask about a subject has it perceived for all of them, in one call."""

    def __init__(
        self,
        domain: Domain,
        worlds: Worlds,
        rows: Rows,
        senses: tuple[Counter, FactPerceiver | None],
        numbers: Sequence[Sequence[Numbers]],
        ledger: Ledger,
    ) -> None:
        """Each of `numbers` has some for every row, such as its goal's cell. A row that asks about
        its own is taken to speak for the others, about theirs. Perception does not see the
        entries of `ledger`."""
        self.domain, self.worlds, self.rows, self.numbers = domain, worlds, rows, numbers
        self.counter, self.fact_perceiver = senses
        self.ledger = ledger
        self._known: dict[object, list[int]] = {}

    def of(self, k: int, subject: Subject) -> int:
        name, arguments = str(subject[0]), subject[1:]
        for which, each in enumerate(self.numbers if name in self.domain.vocabulary.facts else ()):
            if arguments == each[k]:
                if (which, name) not in self._known:
                    with self.ledger.hide_entries(self.rows):
                        self._known[which, name] = self._facts(name, each)
                return self._known[which, name][k]
        if subject not in self._known:
            with self.ledger.hide_entries(self.rows):
                self._known[subject] = self._column(subject)
        return self._known[subject][k]

    def _column(self, subject: Subject) -> list[int]:
        vocabulary, count = self.domain.vocabulary, len(self.rows)
        if subject[0] in vocabulary.facts:
            return self._facts(str(subject[0]), [self.domain.numbered(subject[1:])] * count)
        quantities = np.full(count, vocabulary.quantity_numbers[subject])
        return self.counter.count(self.worlds, self.rows, quantities).astype(np.int64).tolist()

    def _facts(self, name: str, arguments: Sequence[Sequence[Argument]]) -> list[int]:
        vocabulary = self.domain.vocabulary
        facts, width = (
            allocate_integers(len(self.rows), vocabulary.fact_width),
            len(vocabulary.facts[name]),
        )
        facts[:, 0] = list(vocabulary.facts).index(name)
        facts[:, 1 : 1 + width] = [
            each if len(each) == width else [0] * width for each in arguments
        ]
        return self._survey(facts).astype(np.int64).tolist()

    @cached_property
    def _survey(self) -> Callable[[Ints], Bools]:
        assert self.fact_perceiver
        return self.fact_perceiver.survey(self.worlds, self.rows)
