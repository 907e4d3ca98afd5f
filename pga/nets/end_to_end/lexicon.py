"""Gives tokens their numbers and their vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pga.core.arrays import Ints
from pga.core.instructed import Instruction

NUMBERS = 100  # those from 0 have the first rows; larger ones share the last of them
UNKNOWN = NUMBERS
ROWS = 512


class Texts(NamedTuple):
    """Instructions end to end, on the host."""

    tokens: Ints
    parents: Ints  # counted from each instruction's own start
    lengths: Ints  # [instructions]
    starts: Ints  # [instructions]

    @staticmethod
    def of(tokens: Ints, parents: Ints, lengths: Ints) -> Texts:
        return Texts(tokens, parents, lengths, np.cumsum(lengths) - lengths)

    def take(self, numbers: Ints) -> Texts:
        lengths = self.lengths[numbers]
        places = np.repeat(self.starts[numbers], lengths) + ramps(lengths)
        return Texts.of(self.tokens[places], self.parents[places], lengths)


def ramps(lengths: Ints) -> Ints:
    """`arange(n)` for each of `lengths`, end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


class Lexicon(nn.Module):
    """Its words are saved with its weights, so new phrases in the describer break no agent."""

    magnitudes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.words: list[str] = []
        self.vectors = nn.Parameter(0.6 * torch.randn(ROWS, width))
        self.magnitude = nn.Parameter(0.3 * torch.randn(2, width))
        numbers = torch.arange(NUMBERS)
        magnitudes = torch.stack([numbers.log1p() - 1.5, (numbers.clamp(max=20) - 5) / 4], dim=1)
        magnitudes = nn.functional.pad(magnitudes, (0, 0, 0, ROWS - NUMBERS))
        self.register_buffer("magnitudes", magnitudes, persistent=False)

    def learn(self, instructions: Iterable[Instruction]) -> None:
        """Gives new words the free rows, the commonest first."""
        counts = Counter(token for instruction in instructions for token in instruction.tokens)
        known = set(self.words)
        new = [word for word, _ in counts.most_common() if not (word in known or word.isdecimal())]
        self.words = [*self.words, *new][: ROWS - UNKNOWN - 1]

    def texts(self, instructions: Sequence[Instruction]) -> Texts:
        rows = {word: row for row, word in enumerate(self.words, UNKNOWN + 1)}
        tokens = [
            min(int(token), NUMBERS - 1) if token.isdecimal() else rows.get(token, UNKNOWN)
            for instruction in instructions
            for token in instruction.tokens
        ]
        parents = [each for it in instructions for each in it.parents or [-1] * len(it.tokens)]
        lengths = [len(instruction.tokens) for instruction in instructions]
        return Texts.of(*(np.array(each, np.int64) for each in (tokens, parents, lengths)))

    def forward(self, tokens: Tensor) -> Tensor:
        """Close numbers start with close vectors."""
        return torch.addmm(self.vectors, self.magnitudes, self.magnitude).index_select(0, tokens)

    def get_extra_state(self) -> list[str]:
        return self.words

    def set_extra_state(self, state: list[str]) -> None:
        self.words = state
