"""Our optimisers against those of `torch.optim`."""

import pytest
import torch
from torch import nn

from pga.nets.optimizers import Adam, Muon, RMSprop

SHAPES = (24, 8), (40, 8), (8, 30), (12, 12)
PAIRS = {
    "adam": (
        lambda weights: Adam(weights, 0.01, beta2=0.99),
        lambda weights: torch.optim.Adam(weights, 0.01, betas=(0.9, 0.99)),
        1e-6,
    ),
    "rmsprop": (
        lambda weights: RMSprop(weights, 0.01),
        lambda weights: torch.optim.RMSprop(weights, 0.01, eps=1e-5),
        1e-6,
    ),
    "muon": (
        lambda weights: Muon(weights, 0.01, 0.3, torch.float32),
        lambda weights: torch.optim.Muon(weights, 0.01, 0.3, 0.9, adjust_lr_fn="match_rms_adamw"),
        7e-4,  # torch orthogonalises in bfloat16
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_optimizer_continues_from_torch_state_as_torch_does(name):
    create_ours, create_reference, tolerance = PAIRS[name]
    torch.manual_seed(0)
    expected = [nn.Parameter(torch.randn(shape)) for shape in SHAPES]
    reference = create_reference(expected)
    for weight in expected[1:]:  # the first has no gradient yet, and so no state
        weight.grad = torch.randn_like(weight)
    reference.step()

    actual = [nn.Parameter(weight.detach().clone()) for weight in expected]
    optimizer = create_ours(actual)
    optimizer.load_state_dict(reference.state_dict())
    for rate_factor in 1.0, 0.5, 0.25:
        for ours, theirs in zip(actual, expected, strict=True):
            ours.grad = torch.randn_like(ours)
            theirs.grad = ours.grad.clone()
        reference.param_groups[0]["lr"] = 0.01 * rate_factor
        reference.step()
        optimizer.step(torch.tensor(rate_factor))
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=0)
