"""The recurrent core, which keeps an agent's place in its instruction."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pga.core.arrays import Ints
from pga.nets.end_to_end.encoders import beside
from pga.nets.end_to_end.lexicon import Texts, ramps

KEY_WIDTH = 16
BEARINGS = 4  # features of where a token lies from the place that was read last
BEARING_GAIN = 0.15  # with more, attention settles on a position before it has learned the words
GAUGES = 2  # counts that a glimpse can weigh at once


class Encoded(NamedTuple):
    """Instructions end to end, ready to be attended to."""

    keys: Tensor  # [tokens, KEY_WIDTH]
    values: Tensor  # [tokens, width]
    texts: Texts


class Reader(nn.Module):
    """One tick takes a few glimpses at the instruction, by content and by position. Each glimpse
    is set against the state of the world, and then updates a GRU.

    Two more heads then copy a column and a row from among the instruction's numbers.

    Its state is `[hidden, last glimpse, place, column, row]`. A tick's cue is `counts` numbers
    that describe the world, and then `others` more.
    """

    def __init__(self, width: int, counts: int, others: int, glimpses: int, side: int) -> None:
        super().__init__()
        self.parts, self.cue_parts = [width, width, 1, side, side], [counts, others]
        self.size = sum(self.parts)
        self.keys = nn.Linear(width, KEY_WIDTH, bias=False)
        queries = [nn.Linear(width, KEY_WIDTH + BEARINGS) for _ in range(glimpses)]
        for query in queries:
            query.bias.data[KEY_WIDTH:] = torch.tensor([1.0, -1, -1, 0])  # a little way ahead
        self.queries = nn.ModuleList(queries)
        self.side = side
        self.coordinates = nn.Linear(2 * width, 2 * (KEY_WIDTH + BEARINGS))
        self.coordinates.weight.data *= 0.3
        self.coordinates.bias.data.view(2, -1)[:, KEY_WIDTH:] = torch.tensor([1.0, -4, -4, 0])
        self.asks = [GAUGES * counts, GAUGES, width, width]
        self.ask = nn.Linear(width, sum(self.asks))
        self.readings = nn.Linear(7 * GAUGES, width)
        self.cell = nn.GRUCell(2 * width + others, width)

    def prepare(self, vectors: Tensor, texts: Texts) -> Encoded:
        return Encoded(self.keys(vectors) / 2, vectors, texts)

    def forward(self, state: Tensor, cue: Tensor, encoded: Encoded, numbers: Ints) -> Tensor:
        """The next state `[B, size]` of agents whose instructions have these `numbers` `[B]`."""
        # Lengths vary tenfold, so the pairs of an agent and a token are listed, not padded.
        lengths = encoded.texts.lengths[numbers]
        owners, places = np.repeat(np.arange(len(numbers)), lengths), ramps(lengths)
        tokens = np.repeat(encoded.texts.starts[numbers], lengths) + places
        pairs = _Pairs.of(encoded, owners, tokens, places)
        bags = beside(np.cumsum(lengths) - lengths, state)

        hidden, glimpse, place, *_ = state.split(self.parts, dim=1)
        counts, others = cue.split(self.cue_parts, dim=1)
        for query in self.queries:
            weights = pairs.attend(query(hidden)[:, None], place)
            place = torch.zeros_like(place).index_add(0, pairs.owners, weights * pairs.places)
            glimpse = functional.embedding_bag(
                pairs.tokens, encoded.values, bags, mode="sum", per_sample_weights=weights[:, 0]
            )
            verdict = self._weigh(glimpse, counts)
            hidden = self.cell(torch.cat([glimpse, verdict, others], dim=1), hidden)

        values = encoded.texts.tokens[tokens]  # a number's token is the number itself
        fits = (values >= 1) & (values <= self.side)
        pairs = _Pairs.of(encoded, owners[fits], tokens[fits], places[fits])
        queries = self.coordinates(torch.cat([hidden, glimpse], dim=1)).unflatten(1, (2, -1))
        cells = beside(owners[fits] * self.side + values[fits] - 1, state)
        copied = state.new_zeros(len(state) * self.side, 2)
        copied = copied.index_add(0, cells, pairs.attend(queries, place))
        return torch.cat([hidden, glimpse, place, *copied.view(-1, self.side, 2).unbind(2)], dim=1)

    def _weigh(self, glimpse: Tensor, counts: Tensor) -> Tensor:
        """The glimpse attends to the counts, names a level for them, and modulates the gap."""
        choice, level, scale, shift = self.ask(glimpse).split(self.asks, dim=1)
        choice = choice.unflatten(1, (GAUGES, -1)).softmax(2)
        seen = torch.stack([counts.log1p() - 1.5, 1.0 * (counts == 0)], dim=1)
        size, none = (seen[:, :, None] * choice[:, None]).sum(3).unbind(1)
        gap = 4 * size - 2 * level
        steps = torch.cat([gap, gap / 4, 2 * gap - 1, 2 * gap + 1], dim=1).tanh()
        readings = torch.cat([steps, (-gap * gap).clamp(min=-20).exp(), size, none], dim=1)
        return torch.addcmul(0.3 * shift, self.readings(readings), scale).relu()


class _Pairs(NamedTuple):
    """P pairs of an agent and a token of its instruction."""

    owners: Tensor  # [P]
    tokens: Tensor  # [P]
    places: Tensor  # [P, 1], within the instruction
    keys: Tensor  # [P, KEY_WIDTH]

    @staticmethod
    def of(encoded: Encoded, *indices: Ints) -> _Pairs:
        owners, tokens, places = (beside(each, encoded.keys) for each in indices)
        return _Pairs(owners, tokens, places[:, None].float(), encoded.keys.index_select(0, tokens))

    def attend(self, queries: Tensor, place: Tensor) -> Tensor:
        """Weights `[P, heads]` from `queries` `[B, heads, ...]`, for agents at `place` `[B, 1]`."""
        owners = self.owners
        ahead = self.places - place.index_select(0, owners)
        bearings = [
            2 * (ahead - 1.5).tanh(),
            ahead.relu().log1p(),
            (-ahead).relu().log1p(),
            2 * (ahead + 1.5).tanh(),
        ]
        features = torch.cat([self.keys, BEARING_GAIN * torch.cat(bearings, dim=1)], dim=1)
        scores = torch.linalg.vecdot(queries.index_select(0, owners), features[:, None])

        # A softmax over each owner's pairs.
        totals, spread = scores.new_zeros(queries.shape[:2]), owners[:, None].expand_as(scores)
        peaks = totals.scatter_reduce(0, spread, scores.detach(), "amax", include_self=False)
        weights = (scores - peaks.gather(0, spread)).clamp(min=-30).exp()
        return weights / totals.scatter_add(0, spread, weights).gather(0, spread)
