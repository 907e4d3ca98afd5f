"""Answers a planner's facts with a network, and trains that network by supervision."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch

from pga.core.arrays import Bools, Ints, Rows
from pga.core.streams import derive_stream, draw_indices, draw_keys
from pga.core.vocabulary import NUMBER
from pga.core.world import Environment, Worlds

STEPS, BATCH, ASKED, LR = 400, 64, 8, 0.6


@dataclass(frozen=True)
class LearnedFactPerceiver:
    """A `FactPerceiver`."""

    model: Any  # `look(observation)` gives what a call takes before the facts

    @torch.no_grad()
    def survey(self, worlds: Worlds, rows: Rows) -> Callable[[Ints], Bools]:
        pieces = worlds.spaces.pieces(len(rows))
        looks = [_look(self.model, worlds, rows[piece]) for piece in pieces]

        @torch.no_grad()
        def answer(facts: Ints) -> Bools:
            asked = zip(looks, pieces, strict=True)
            logits = [self.model(look, torch.from_numpy(facts[piece])) for look, piece in asked]
            return (torch.cat(logits) > 0).numpy()

        return answer


def train_facts(model: Any, environment: Environment, seed: int) -> float:
    """On fresh worlds at every step, plain and cluttered in turn. Gives the last accuracy."""
    kinds = environment.worlds(BATCH, "counting"), environment.worlds(BATCH, "practice")
    rows = np.arange(BATCH)
    optimizer = torch.optim.Adam(model.parameters(), LR, betas=(0.9, 0.95))
    for step in range(STEPS):
        worlds, keys = kinds[step % 2], draw_keys(derive_stream("facts", seed, step), rows)
        worlds.generate(rows, keys)
        look = _look(model, worlds, rows)
        asked = [sample_facts(environment, draw_keys(keys, number)) for number in range(ASKED)]
        logits = torch.cat([model(look, torch.from_numpy(facts)) for facts in asked])
        true = torch.from_numpy(np.concatenate([worlds.facts(rows, facts) for facts in asked]))
        optimizer.param_groups[0]["lr"] = LR * (1 - step / STEPS)
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, true.float()).backward()
        optimizer.step()
    return float(((logits > 0) == true).float().mean())


def sample_facts(environment: Environment, keys: Any) -> Ints:
    """One for each key, each kind as likely as the next. Some numbers lie off the map."""
    vocabulary, facts = environment.vocabulary, []
    for number, parameters in enumerate(vocabulary.facts.values()):
        choices = (
            range(environment.extent + 2)
            if kinds == NUMBER
            else [n for n, kind in enumerate(vocabulary.kinds.values()) if kind in kinds.split()]
            for kinds in parameters
        )
        padding = [0] * (vocabulary.fact_width - 1 - len(parameters))
        every = np.array([[number, *arguments, *padding] for arguments in product(*choices)])
        facts.append(every[draw_indices(keys, 1, len(every))])
    return np.array(facts)[draw_indices(keys, 0, len(facts)), np.arange(len(keys))]


def _look(model: Any, worlds: Worlds, rows: Rows) -> Any:
    return model.look(worlds.spaces.split(torch.from_numpy(worlds.observe(rows, None))))
