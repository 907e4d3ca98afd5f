"""Trains perception by supervision, on generated worlds or on states that a policy has visited."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from pga.core.arrays import Array, Ints, Rows
from pga.core.streams import derive_stream, draw_indices, draw_keys
from pga.core.world import Environment, Pictured, Worlds
from pga.nets.optimizers import Adam
from pga.perception.config import PerceptionConfig
from pga.perception.pixels import PixelPerception
from pga.rl.capture import CaptureMode, GraphRecorder
from pga.utils.errors import PgaError

POOL_SIZE = 2_048  # generated worlds
REPORT_EVERY = 25


class Examples(NamedTuple):
    """Observations `[B, size]` without a goal, and their true counts `[B, tiles, Q]`.

    There is one tile, unless the network learns from each tile of a picture.
    """

    observations: Array
    counts: Ints

    @staticmethod
    def record(model: nn.Module, worlds: Worlds, rows: Rows) -> Examples:
        """Return the current states of `rows`, with the labels that `model` needs."""
        by_tile = isinstance(model, PixelPerception)
        counts = cast(Pictured, worlds).tile_counts(rows) if by_tile else worlds.counts[rows, None]
        return Examples(worlds.observe(rows, None), counts)

    @staticmethod
    def concatenate(parts: Sequence[Examples]) -> Examples:
        return Examples(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, indices: Ints) -> Examples:
        return Examples(self.observations[indices], self.counts[indices])


def train_perception(
    model: nn.Module,
    environment: Environment,
    config: PerceptionConfig,
    seed: int,
    capture_mode: CaptureMode = "off",
    visited: Examples | None = None,
) -> Iterator[tuple[int, dict[str, float]]]:
    """Train `model` while being iterated. Yield the step and its metrics every `REPORT_EVERY`.

    With `visited`, `config.visited_share` of each batch comes from there. The rest are generated
    worlds, with counts far past the usual ones.
    """
    stream, device = derive_stream("perception", seed), next(model.parameters()).device
    worlds, rows = environment.worlds(POOL_SIZE, "counting"), np.arange(POOL_SIZE)
    worlds.generate(rows, draw_keys(stream, rows))
    optimizer = Adam(model.parameters(), config.lr, beta2=0.95)
    rate_factor = torch.ones((), device=device)
    visited_count = round(config.visited_share * config.batch) if visited else 0
    quantities = torch.zeros(config.batch, dtype=torch.int64, device=device)
    by_tile = isinstance(model, PixelPerception)
    pool = None if by_tile else Examples.record(model, worlds, rows)  # tiles could be memorised
    buffers: dict[int, tuple[Tensor, Tensor]] = {}  # for generated and visited states

    def load_batch(keys: Array) -> None:
        sources = []
        if len(own_keys := keys[visited_count:]):
            rows = draw_indices(own_keys, 0, POOL_SIZE)
            if not pool:
                worlds.generate(rows, draw_keys(own_keys, 2))
            sources.append(pool.select(rows) if pool else Examples.record(model, worlds, rows))
        if visited and visited_count:
            sources.append(
                visited.select(draw_indices(keys[:visited_count], 0, len(visited.counts)))
            )
        for index, examples in enumerate(sources):
            observations, counts = map(torch.from_numpy, examples)
            if index not in buffers:
                buffers[index] = observations.to(device), counts.to(device)
            buffers[index][0].copy_(observations)
            buffers[index][1].copy_(counts)
        quantities.copy_(torch.from_numpy(draw_indices(keys, 1, worlds.counts.shape[1])))

    def iterate_parts() -> Iterator[tuple[dict[str, Tensor], Tensor, Tensor]]:
        """Generated and visited worlds may differ in size, so they cannot share a tensor."""
        sizes = [len(counts) for _, counts in buffers.values()]
        for (flat, counts), asked in zip(buffers.values(), quantities.split(sizes), strict=True):
            spaces = worlds.spaces if flat.shape[1] == worlds.spaces.size else environment.spaces
            yield spaces.split(flat), counts, asked

    def compute_errors(observation: dict[str, Tensor], counts: Tensor, asked: Tensor) -> Tensor:
        return model(observation, asked) - counts.sum(1).gather(1, asked[:, None])[:, 0]

    def compute_loss() -> Tensor:
        losses = [
            (
                model.loss(*part[:2])
                if isinstance(model, PixelPerception)
                else compute_errors(*part).square().mean()
            )
            * (len(part[2]) / config.batch)
            for part in iterate_parts()
        ]
        return torch.stack(losses).sum()

    def update() -> Tensor:
        model.zero_grad()
        (loss := compute_loss()).backward()
        optimizer.step(rate_factor)
        return loss.detach()

    # A pixel network reads each distinct tile once, so its shapes change.
    run_update = GraphRecorder(device, "off" if by_tile else capture_mode).wrap(
        "perception", update
    )
    for step in range(config.steps):
        load_batch(draw_keys(draw_keys(stream, POOL_SIZE + step), np.arange(config.batch)))
        rate_factor.fill_((1 - step / config.steps) ** 2)
        model.train()
        loss = run_update()
        model.eval()
        if (step + 1) % REPORT_EVERY == 0:
            if not loss.isfinite():
                raise PgaError(
                    "perception's loss stopped being finite; a lower perception.lr may help"
                )
            with torch.no_grad():
                errors = torch.cat([compute_errors(*part) for part in iterate_parts()])
            yield (
                step + 1,
                {"loss": loss.item(), "exact_counts": (errors.abs() < 0.5).float().mean().item()},
            )
