"""The learned chooser: a small network scores each candidate."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from pga.core.vocabulary import Vocabulary
from pga.repair.affordances import LINKS, Affordances
from pga.repair.choosers import Candidate, Decision

WIDTH = 64
PLAIN, RECALLED = 4, 3  # how many features there are of these two kinds


class Scorer(nn.Module):
    """It sees the words of the condition and of the candidate, and what that would cost. Without
    `affordances` or `memory`, those inputs are zero."""

    def __init__(
        self, vocabulary: Vocabulary, affordances: Affordances | None, memory: bool
    ) -> None:
        super().__init__()
        self.affordances, self.memory = affordances, memory
        names = (*vocabulary.counts, *vocabulary.facts, *vocabulary.subtasks, *vocabulary.kinds)
        self.words = {name: number for number, name in enumerate(names)}
        self.size = 2 * len(self.words) + PLAIN + LINKS + RECALLED
        self.hidden = nn.Linear(self.size, WIDTH)
        self.score = nn.Linear(WIDTH, 1, bias=False)
        nn.init.zeros_(self.score.weight)

    def forward(self, features: Tensor) -> Tensor:
        """`[...]` from `[..., size]`."""
        return self.score(self.hidden(features).relu())[..., 0]

    @torch.no_grad()
    def choose(self, decision: Decision) -> int:
        return int(self(self.features(decision)).argmax())

    def features(self, decision: Decision) -> Tensor:
        """`[candidates, size]`."""
        features, words = np.zeros((len(decision.candidates), self.size), np.float32), self.words
        worked = {
            _gist(each.candidate) for each in decision.attempts if each.worked and self.memory
        }
        for row, candidate in zip(features, decision.candidates, strict=True):
            (expected, doing), cost = _gist(candidate), decision.cost(candidate)
            row[[words[word] for word in expected]] = 1
            row[[len(words) + words[word] for word in doing]] = 1
            row[2 * len(words) :] = [
                candidate.gap > 0,
                bool({*expected} & {*doing}),
                math.isinf(cost),
                min(cost - abs(candidate.gap), 3) / 3,
                *(self.affordances.links(doing, expected) if self.affordances else [0] * LINKS),
                (expected, doing) in worked,
                any(old[0] == expected[0] and act[0] == doing[0] for old, act in worked),
                any(act == doing for _, act in worked),
            ]
        return torch.from_numpy(features)


def _gist(candidate: Candidate) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words of its condition and of its subtask, without their numbers."""
    subject = tuple(part for part in candidate.test.subject if isinstance(part, str))
    return subject, candidate.subtask.craft
