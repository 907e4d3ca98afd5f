"""The settings of the learner."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, model_validator

from pga.utils.settings import Settings


class RolloutConfig(Settings):
    worlds: int = Field(default=4096, ge=1, le=2**20)  # stepped together, in each process
    horizon: int = Field(default=8, ge=1, le=2**16)  # steps in each world between updates

    @property
    def step_count(self) -> int:
        return self.worlds * self.horizon


class AlgorithmConfig(Settings):
    """Every other key is a setting of that class."""

    model_config = ConfigDict(extra="allow")

    name: str = "pga.rl.PPO"  # `algorithm=NAME` is short for this

    @model_validator(mode="before")
    @classmethod
    def _expand_name(cls, values: Any) -> Any:
        return {"name": values} if isinstance(values, str) else values


class PPOConfig(Settings):
    # A2C takes one step on the whole batch, with its advantages as they are, so nothing is clipped.
    algorithm: Literal["ppo", "a2c"] = "ppo"
    minibatch: int = Field(default=4096, ge=2)
    epochs: int = Field(default=1, ge=1)
    optimizer: Literal["muon", "adam", "rmsprop"] = "muon"  # Muon leaves part to Adam
    lr: float = Field(default=1e-2, gt=0)  # both rates fall to 0 over the run
    muon_lr: float = Field(default=0.016, gt=0)
    muon_decay: float = Field(default=0.04, ge=0)
    gamma: float = Field(default=0.93, ge=0, le=1)
    gae_lambda: float = Field(default=0.9, ge=0, le=1)
    clip: float = Field(default=0.2, gt=0)
    entropy: float = Field(default=0.05, ge=0)  # the bonus's weight at the start
    final_entropy: float = Field(default=0.035, ge=0)  # with less, the policy gets stuck in loops
    barrier: float = Field(default=0.001, ge=0)  # keeps every action in play; falls to 0 as well
    value_weight: float = Field(default=0.5, ge=0)
    max_grad_norm: float = Field(default=0.25, gt=0)
    compile: bool = False  # the network's passes in the update, with torch.compile

    def count_passes(self, step_count: int) -> tuple[int, int]:
        """Return the epochs of an update on `step_count` steps, and the minibatches of each."""
        if self.algorithm == "a2c":
            return 1, 1
        return self.epochs, max(1, step_count // self.minibatch)

    def get_bonus_weights(self, progress_remaining: Any) -> tuple[Any, Any]:
        """Return the weights of the entropy and the barrier, for a number or a tensor."""
        entropy = self.final_entropy + (self.entropy - self.final_entropy) * progress_remaining
        return entropy, self.barrier * progress_remaining**4
