"""Perception's settings."""

from pydantic import ConfigDict, Field

from pga.utils.settings import Settings


class PerceptionConfig(Settings):
    """Every other key goes to the network's constructor."""

    model_config = ConfigDict(extra="allow")

    network: str | None = None  # the world's own by default
    width: int = Field(default=64, ge=1)
    steps: int = Field(default=1_000, ge=0)
    batch: int = Field(default=256, ge=1)
    lr: float = Field(default=0.007, gt=0)  # falls to 0 over the steps
    # Above 0, it trains again after the policy, with this share of states that the policy visits.
    visited_share: float = Field(default=0, ge=0, le=1)
