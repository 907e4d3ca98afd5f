"""Trains the learned chooser from how its episodes turn out, with REINFORCE."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pga.core.streams import derive_key
from pga.core.world import Environment
from pga.execution.episodes import Episode
from pga.execution.references import Expert, Oracle
from pga.execution.runner import Runner
from pga.repair.choosers import Decision
from pga.repair.planner import Planning
from pga.repair.scorer import Scorer

EPISODES, TRIES = 24, 4  # in an update; the tries of an episode are each other's baseline
CRAFT_COST, LR = 0.05, 0.02  # a completed episode pays 1


class _Explorer:
    """A `Chooser` that samples, and keeps what it saw and did in each episode."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.choices = defaultdict[str, list[tuple[Tensor, int]]](list)

    @torch.no_grad()
    def choose(self, decision: Decision) -> int:
        features = self.scorer.features(decision)
        chances = self.scorer(features).softmax(0).cumsum(0)
        choice = int((chances[:-1] <= decision.key / 2**64).sum())
        self.choices[decision.episode].append((features, choice))
        return choice


def train_scorer(
    scorer: Scorer,
    planning: Planning,
    environment: Environment,
    episodes: Sequence[Episode],
    seed: int,
) -> Iterator[float]:
    """Makes an update each time it is iterated, and gives that update's completion rate.

    The expert carries out the subtasks, so that a failure is always the chooser's.
    """
    optimizer = torch.optim.Adam(scorer.parameters(), LR)
    random = np.random.default_rng(derive_key("scorer", seed))
    while True:
        drawn = random.integers(len(episodes), size=EPISODES).repeat(TRIES).tolist()
        batch = [replace(episodes[number], id=str(k)) for k, number in enumerate(drawn)]
        explorer, stream = _Explorer(scorer), int(random.integers(2**32))
        planner = replace(planning, chooser=explorer)
        results = Runner(environment, batch, Expert(), Oracle(), stream, planner=planner).run()
        returns = np.reshape(
            [each.completed - CRAFT_COST * each.extra * each.completed for each in results],
            (-1, TRIES),
        )
        gains = (returns - returns.mean(1, keepdims=True)).ravel()

        steps = [(*step, gains[int(k)]) for k, own in explorer.choices.items() for step in own]
        if steps:
            features, choices, advantages = zip(*steps, strict=True)
            real = pad_sequence(
                [torch.ones(len(each), dtype=torch.bool) for each in features], True
            )
            scores = scorer(pad_sequence(list(features), True)).masked_fill(~real, -torch.inf)
            surprise = torch.nn.functional.cross_entropy(
                scores, torch.tensor(choices), reduction="none"
            )
            optimizer.zero_grad()
            (surprise * torch.tensor(advantages)).mean().backward()
            optimizer.step()
        yield float(np.mean([each.completed for each in results]))
