"""The forms of the default network's operations that need no atomic adds."""

import pytest
import torch

from pga.nets import ModulatedPolicy
from pga.nets.modulated import shift_planes


@pytest.mark.parametrize("radius", [2, 4, 9])
def test_one_hot_centring_matches_scatter_at_every_position(standard, radius):
    torch.manual_seed(0)
    policy = ModulatedPolicy(standard.spaces, radius=radius)
    positions = torch.cartesian_prod(torch.arange(8), torch.arange(8))
    planes = torch.randn(64, 3, 64)
    actual = shift_planes(planes, *policy.shifts[positions.T])
    torch.testing.assert_close(actual, policy.centre(planes, positions))


@pytest.mark.parametrize("symmetric", [True, False])
def test_shared_weights_have_the_gradient_of_indexing(standard, symmetric):
    policy = ModulatedPolicy(standard.spaces, symmetric=symmetric)
    for layer in (*policy.layers, policy.head):
        actual, expected = layer(), layer.weight[layer.rows].view(len(layer.weight), -1)
        upstream = torch.randn_like(expected)
        torch.testing.assert_close(
            torch.autograd.grad(actual, layer.weight, upstream),
            torch.autograd.grad(expected, layer.weight, upstream),
        )
