"""Layers that treat the eight rotations and reflections of a map alike.

Every hidden feature comes in one copy for each symmetry, and the copies share their weights. What
the policy learns about going up, it so learns about the other three directions at no extra cost.
"""

import itertools
from typing import Any

import torch
from torch import Tensor, nn


class Symmetries:
    """Each method gives a table `[symmetries, n]` of where each of n things is sent."""

    def __init__(self, enabled: bool) -> None:
        swaps = torch.tensor([[[1, 0], [0, 1]], [[0, 1], [1, 0]]])
        flips = torch.tensor(list(itertools.product([1, -1], repeat=2)))
        matrices = (swaps[:, None] * flips[:, None, :]).flatten(0, 1)
        self.matrices = matrices if enabled else matrices[:1]
        self.count = len(self.matrices)

    def of_vectors(self, vectors: Tensor) -> Tensor:
        """For vectors `[n, 2]` that the symmetries permute. Zero vectors stay in their places."""
        images = torch.einsum("gij,nj->gni", self.matrices, vectors)
        found = (images[:, :, None] == vectors).all(-1).int().argmax(-1)
        return found.where(vectors.any(-1), torch.arange(len(vectors)))

    def of_copies(self) -> Tensor:
        """For the copies of a hidden feature."""
        relative = torch.einsum("gij,hkj->ghik", self.matrices, self.matrices)
        return (relative[:, :, None] == self.matrices).flatten(-2).all(-1).int().argmax(-1)


class SharedWeights(nn.Module):
    """The matrix `[n * channels, symmetries * features]` between n things and a hidden layer."""

    rows: Tensor
    copies: Tensor

    def __init__(self, table: Tensor, channels: int, features: int, std: float) -> None:
        super().__init__()
        things = table.shape[1]
        self.weight = nn.Parameter(std * torch.randn(things * channels, features))
        rows = table.T[:, None, :] * channels + torch.arange(channels)[:, None]
        self.register_buffer("rows", rows.flatten(), persistent=False)
        self.register_buffer("copies", self.rows.argsort(stable=True), persistent=False)

    def forward(self) -> Tensor:
        return _CopyRows.apply(self.weight, self.rows, self.copies).view(len(self.weight), -1)


class _CopyRows(torch.autograd.Function):
    """`weight[rows]`, where every row is taken equally often and `copies` is `rows.argsort()`.

    The gradient is then a gather and a sum. That of `index_select` uses atomic adds on a GPU.
    """

    @staticmethod
    def forward(context: Any, weight: Tensor, rows: Tensor, copies: Tensor) -> Tensor:
        context.save_for_backward(copies)
        context.row_count = len(weight)
        return weight.index_select(0, rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        grouped = gradient.index_select(0, *context.saved_tensors)
        return grouped.unflatten(0, (context.row_count, -1)).sum(1), None, None
