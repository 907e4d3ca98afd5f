"""Answers queries with a trained network."""

from dataclasses import dataclass

import numpy as np
import torch

from pga.core.arrays import Array, Bools, Ints, Rows
from pga.core.protocols import Observer
from pga.lang.conditions import evaluate_comparison


@dataclass(frozen=True)
class LearnedPerceiver:
    """A `Perceiver` that rounds the network's estimate and compares it with the query's number."""

    model: torch.nn.Module  # from an observation and a quantity to an estimate

    def answer(self, worlds: Observer, rows: Rows, queries: Ints) -> Bools:
        return np.asarray(
            evaluate_comparison(self.count(worlds, rows, queries[:, 0]), *queries[:, 1:3].T)
        )

    @torch.no_grad()
    def count(self, worlds: Observer, rows: Rows, quantities: Ints) -> Array:
        device, estimates = next(self.model.parameters()).device, []
        for piece in worlds.spaces.pieces(len(rows)):
            seen = torch.from_numpy(worlds.observe(rows[piece], None)).to(device)
            asked = torch.from_numpy(quantities[piece]).to(device)
            estimates.append(self.model(worlds.spaces.split(seen), asked))
        return torch.cat(estimates).round().cpu().numpy()
