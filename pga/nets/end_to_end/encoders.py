"""Ways to read an instruction. Each turns its tokens' vectors, `[tokens, width]` for all the
instructions end to end, into as many that know their context."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pga.core.arrays import Array
from pga.nets.end_to_end.lexicon import Texts, ramps

MAX_PADDED = 2**15  # tokens encoded at once, which bounds the memory that evaluation takes
PHRASE = 5  # tokens
MAX_SIBLINGS = 16  # later children share a position


def beside(array: Array, tensor: Tensor) -> Tensor:
    return torch.from_numpy(array).to(tensor.device)


class SequenceEncoder(nn.Module, ABC):
    """Pads each instruction by its own length alone, so its neighbours cannot affect it."""

    def forward(self, vectors: Tensor, texts: Texts) -> Tensor:
        sizes = np.maximum(16, 2 ** np.ceil(np.log2(texts.lengths)).astype(np.int64))
        padded = functional.pad(vectors, (0, 0, 0, 1))
        encoded, places = [], []
        for size in np.unique(sizes):
            members = np.flatnonzero(sizes == size)
            for batch in np.array_split(members, -(-len(members) * size // MAX_PADDED)):
                real = np.arange(size) < texts.lengths[batch, None]
                place = np.where(real, texts.starts[batch, None] + np.arange(size), len(vectors))
                inputs = padded.index_select(0, beside(place.ravel(), vectors))
                outputs = self.encode(inputs.unflatten(0, real.shape))
                encoded.append(outputs.flatten(0, 1))
                places.append(place.ravel())
        order = np.argsort(np.concatenate(places))[: len(vectors)]
        return torch.cat(encoded).index_select(0, beside(order, vectors))

    @abstractmethod
    def encode(self, vectors: Tensor) -> Tensor:
        """`[B, L, width]`, padded with zeros. Those are read like any token, and mark the end."""


class LstmEncoder(SequenceEncoder):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        for name, bias in self.lstm.named_parameters():
            if name.startswith("bias_ih"):
                bias.data[width // 2 : width] += 1  # forget gates start open

    def encode(self, vectors: Tensor) -> Tensor:
        return self.lstm(vectors)[0] + 0.1 * vectors


class TransformerEncoder(SequenceEncoder):
    """Positions enter as a bias on attention (after ALiBi), which holds at any length."""

    offsets: Tensor
    slopes: Tensor

    def __init__(self, width: int, layers: int = 2) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_TransformerLayer(width) for _ in range(layers))
        # Each head favours tokens near one offset from its own, more or less strongly.
        self.register_buffer("offsets", torch.tensor([-4.0, -1, 1, 4]), persistent=False)
        self.register_buffer("slopes", torch.tensor([0.2, 1.5, 1.5, 0.3]), persistent=False)

    def encode(self, vectors: Tensor) -> Tensor:
        places = torch.arange(vectors.shape[1], device=vectors.device)
        away = (places - places[:, None] - self.offsets[:, None, None]).abs()
        bias = (-self.slopes[:, None, None] * away).clamp(min=-30)[None]
        for layer in self.layers:
            vectors = layer(vectors, bias)
        return vectors


class ConvTransformerEncoder(TransformerEncoder):
    """A convolution comes first, since the meaning of English is in phrases: "no fewer than 3"."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.phrases = nn.Linear(PHRASE * width, width)  # as a matrix, which is how Muon takes it
        nn.init.kaiming_normal_(self.phrases.weight)

    def encode(self, vectors: Tensor) -> Tensor:
        padded = functional.pad(vectors, (0, 0, PHRASE // 2, PHRASE // 2))
        windows = [padded[:, shift : shift + vectors.shape[1]] for shift in range(PHRASE)]
        return super().encode(vectors + self.phrases(torch.cat(windows, dim=2)).relu())


class _TransformerLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        nn.init.normal_(self.merge.weight, std=2 * width**-0.5)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, vectors: Tensor, bias: Tensor) -> Tensor:
        """`bias` is `[1, heads, L, L]`."""
        parts = self.attend(vectors).unflatten(2, (3, bias.shape[1], -1)).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts
        read = functional.scaled_dot_product_attention(queries, keys, values, bias.to(parts.dtype))
        vectors = vectors + self.merge(read.transpose(1, 2).flatten(2))
        return vectors + self.think(vectors)


class TreeEncoder(nn.Module):
    """A child-sum Tree-RNN from the leaves up, whose children are gated by their position, and
    then a pass from the root down, so that a node also knows where it stands."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = nn.Embedding(MAX_SIBLINGS, width)
        self.positions = nn.Embedding(MAX_SIBLINGS, width)
        nn.init.normal_(self.positions.weight, std=0.3)
        self.up = nn.Linear(2 * width, width)
        self.down = nn.Linear(2 * width, width)

    def forward(self, vectors: Tensor, texts: Texts) -> Tensor:
        order, counts, parents, siblings = _levels(texts)
        sizes, ranks = counts.tolist(), beside(siblings, vectors)
        own = (vectors.index_select(0, beside(order, vectors)) + self.positions(ranks)).split(sizes)
        gates = self.gates(ranks).sigmoid().split(sizes)
        above = beside(parents, vectors).split(sizes)

        rising, children = [], torch.zeros_like(own[-1])
        for level in reversed(range(len(sizes))):
            rising.append(self.up(torch.cat([own[level], children], dim=1)).tanh() * 2)
            if level:
                sums = torch.zeros_like(own[level - 1])
                children = sums.index_add(0, above[level], rising[-1] * gates[level])
        falling = [rising.pop()]
        for level in range(1, len(sizes)):
            node, parent = rising.pop(), falling[-1].index_select(0, above[level])
            falling.append(node + self.down(torch.cat([node, parent], dim=1)).tanh())
        return torch.cat(falling).index_select(0, beside(np.argsort(order), vectors))


def _levels(texts: Texts) -> tuple[Array, Array, Array, Array]:
    """The tokens sorted by depth; how many each level has; and for each token in that order,
    where its parent is within the level above, and which of that parent's children it is."""
    parents = np.repeat(texts.starts, texts.lengths) + texts.parents
    depths = np.zeros(len(parents), np.int64)
    climbing = ancestors = np.flatnonzero(texts.parents >= 0)
    while len(climbing):
        depths[climbing] += 1
        ancestors = parents[ancestors]
        going = texts.parents[ancestors] >= 0
        climbing, ancestors = climbing[going], ancestors[going]
    order = np.lexsort((parents, depths))
    sizes = np.bincount(depths)
    within_level = ramps(sizes)[np.argsort(order)]
    families = np.flatnonzero(np.diff(parents[order], prepend=-2) | (depths[order] == 0))
    ranks = ramps(np.diff(families, append=len(order)))
    return order, sizes, within_level[parents[order]], np.minimum(ranks, MAX_SIBLINGS - 1)


ENCODERS = {
    "lstm": LstmEncoder,
    "transformer": TransformerEncoder,
    "conv-transformer": ConvTransformerEncoder,
    "tree": TreeEncoder,
}
