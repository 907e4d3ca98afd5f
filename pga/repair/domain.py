"""A vocabulary's needs and effects, in the forms that a planner asks for."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

from pga.core.vocabulary import ACHIEVE, NUMBER, Vocabulary
from pga.lang import tree
from pga.lang.conditions import Argument, Condition, Group, Subject, ground
from pga.lang.faults import Faults
from pga.lang.parse import parse_module

ANY, EACH = "_", "each_"
Numbers = tuple[int, ...]


class Subtask(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"

    @property
    def craft(self) -> tuple[str, ...]:
        """Its name and its symbols, without the numbers."""
        return self.name, *(argument for argument in self.arguments if isinstance(argument, str))


class Domain:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._needs = {each.name: each for each in map(self._read_needs, vocabulary.needs)}
        self._texts = dict(zip(self._needs, vocabulary.needs.values(), strict=True))
        self._effects = [  # as (subtask, pattern, change)
            *(
                (name, each[:-1], each[-1])
                for name, own in vocabulary.effects.items()
                for each in own
            ),
            *((name, each, 1) for name, own in vocabulary.enables.items() for each in own),
        ]
        self.needs = lru_cache(2**16)(self._ground_needs)
        self.resolutions = lru_cache(2**16)(self._resolutions)
        self.reverses = lru_cache(2**16)(self._reverses)
        self.crafts = lru_cache(2**12)(self._crafts)

    def subtask(self, goal: Sequence[int]) -> Subtask:
        vocabulary = self.vocabulary
        name = vocabulary.subtask_names[goal[0]]
        given = zip(vocabulary.subtasks[name], goal[1:], strict=False)
        return Subtask(
            name, tuple(n if kind == NUMBER else vocabulary.symbol_names[n] for kind, n in given)
        )

    def numbers_in(self, goal: Sequence[int]) -> Numbers:
        arguments = () if goal[0] == ACHIEVE else self.subtask(goal).arguments
        return tuple(each for each in arguments if isinstance(each, int))

    def goal(self, subtask: Subtask) -> list[int]:
        vocabulary = self.vocabulary
        goal = [vocabulary.subtask_names.index(subtask.name), *self.numbered(subtask.arguments)]
        return goal + [0] * (vocabulary.goal_width - len(goal))

    def numbered(self, arguments: Sequence[Argument]) -> list[int]:
        names = self.vocabulary.symbol_names
        return [each if isinstance(each, int) else names.index(each) for each in arguments]

    def _ground_needs(self, subtask: Subtask) -> Group:
        """All that must hold before the subtask can be done."""
        parts: list[Condition] = []
        if declared := self._needs.get(subtask.name):
            names = [parameter.text for parameter in declared.parameters]
            given = dict(zip(names, subtask.arguments, strict=False))
            for statement, text in zip(declared.body, self._texts[subtask.name], strict=True):
                assert isinstance(statement, tree.Achieve)
                spread = {
                    EACH + name: self._covered(given[name]) for name in names if EACH + name in text
                }
                for values in product(*spread.values()):
                    bound = given | dict(zip(spread, values, strict=True))
                    known = {name: partial(_constant, value) for name, value in bound.items()}
                    parts.append(ground(statement.condition, known, self.vocabulary))
        return Group("and", tuple(parts))

    def _resolutions(self, subject: Subject, upwards: bool, here: Numbers) -> list[Subtask]:
        """The subtasks with an effect that moves the subject this way."""
        found = []
        for name, pattern, change in self._effects:
            if pattern[0] == subject[0] and (change > 0) == upwards:
                bound = dict(zip(pattern[1:], subject[1:], strict=True))
                fitting = self._instances(name, bound, here)
                found += [each for each in fitting if self.change(each, subject) * change > 0]
        return list(dict.fromkeys(found))

    def _crafts(self, here: Numbers) -> list[Subtask]:
        """Every subtask that has an effect."""
        names = dict.fromkeys(name for name, _, _ in self._effects)
        return [each for name in names for each in self._instances(name, {}, here)]

    def change(self, subtask: Subtask, subject: Subject) -> int:
        """What the subtask is declared to add to the subject."""
        for pattern, change in self.vocabulary.bind_effects(*subtask).items():
            if pattern[0] == subject[0] and all(
                a in (b, ANY) for a, b in zip(pattern, subject, strict=True)
            ):
                return change
        return 0

    def _reverses(self, first: Subtask, second: Subtask) -> bool:
        """Whether to do one and then the other leaves every count as it was."""
        ours, theirs = (
            {
                key: change
                for key, change in self.vocabulary.bind_effects(*each).items()
                if key[0] in self.vocabulary.counts
            }
            for each in (first, second)
        )
        return bool(ours) and ours == {key: -change for key, change in theirs.items()}

    def _instances(self, name: str, bound: dict[str, Argument], here: Numbers) -> Iterator[Subtask]:
        """Arguments that are not bound take the wildcard of their kind, or else each symbol."""
        vocabulary, numbers, choices = self.vocabulary, iter(here), list[list[Any]]()
        for kind in vocabulary.subtasks[name]:
            if kind == NUMBER:
                choices.append([next(numbers, 0)])
            elif kind in bound:
                choices.append([each for each in vocabulary.symbols[kind] if each == bound[kind]])
            elif kind in vocabulary.wildcards:
                choices.append([vocabulary.wildcards[kind]])
            else:
                choices.append(vocabulary.symbols[kind])
        return (Subtask(name, arguments) for arguments in product(*choices))

    def _covered(self, symbol: Argument) -> list[Argument]:
        for kind, wildcard in self.vocabulary.wildcards.items():
            if symbol == wildcard:
                return [each for each in self.vocabulary.symbols[kind] if each != wildcard]
        return [symbol]

    def _read_needs(self, header: str) -> tree.Procedure:
        """As a procedure that achieves each of them."""
        vocabulary, faults = self.vocabulary, Faults(f"the needs of {header}")
        lines = "".join(f"\n    achieve({need})" for need in vocabulary.needs[header])
        module = parse_module(f"def {header}:{lines}", faults)
        faults.raise_any()
        return module.procedures[0]


def _constant(value: Argument, _number: bool) -> Argument:
    return value
