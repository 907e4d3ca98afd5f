"""What a policy network is, and how an action is drawn from one."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from pga.core.arrays import Spaces


class Policy(nn.Module, ABC):
    """A goal-conditioned actor-critic. Subclass it, and name the class in `policy.network`."""

    takes_any_map = False  # and not only those that fit the `spaces` that it was built for
    # Why a CUDA graph cannot replay `forward`, where that is known. Training finds out otherwise.
    capture_blocker: str | None = None

    def __init__(self, spaces: Spaces) -> None:
        super().__init__()
        self.spaces = spaces

    @abstractmethod
    def forward(self, observation: dict[str, Tensor]) -> tuple[Any, ...]:
        """From the fields of an observation, `[B, *shape]`: logits `[B, actions]`, values `[B]`.

        A dict of extra outputs `[B, ...]` may follow, for the learner's `minibatch.outputs`.
        """

    def calibrate(self, observation: dict[str, Tensor]) -> None:
        """Gets sample observations before a modular agent trains from fresh weights."""

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The 2-D weights that Muon should train. Adam trains the rest."""
        return []


def sample_actions(logits: Tensor, noise: Tensor) -> Tensor:
    """Actions `[B]` from `softmax(logits)`, decided by `noise` `[B]`, uniform in [0, 1)."""
    cumulative = logits.T.softmax(0).cumsum(0)
    # Scaling by the total keeps rounding from ever favouring the last action.
    return torch.sum(cumulative[:-1] <= noise * cumulative[-1], dim=0)


def compute_log_probs(logits: Tensor) -> Tensor:
    """Return `log_softmax` of `logits` `[B, actions]`, in the same shape."""
    # With the batch last in memory, a CPU is five times as fast.
    return logits.T.log_softmax(0).T


def select_actions(scores: Tensor, actions: Tensor) -> Tensor:
    """Return `scores[i, actions[i]]` `[B]`. The gradient of `gather` would use atomic adds."""
    selected = torch.arange(scores.shape[1], device=scores.device)[:, None] == actions
    return torch.where(selected, scores.T, 0).sum(0)
