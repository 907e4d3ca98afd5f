import math

import numpy as np
import pytest
import torch
from torch import nn

from pga.core.arrays import Field, Spaces
from pga.nets import Policy
from pga.nets.policy import sample_actions
from pga.rl.advantages import compute_gae
from pga.rl.config import PPOConfig
from pga.rl.losses import compute_loss_terms
from pga.rl.ppo import PPO


def test_advantages_match_values_worked_out_on_paper():
    # Three copies of one trajectory: unbroken, terminated at step 1, and truncated there.
    rewards, values, next_values = (
        torch.tensor(each)[:, None].expand(3, 3) for each in ([1.0, 0, 2], [1.0, 2, 4], [2.0, 6, 8])
    )
    terminated, truncated = torch.zeros(2, 3, 3, dtype=torch.bool)
    terminated[1, 1] = truncated[1, 2] = True
    estimates = compute_gae(rewards, values, next_values, terminated, truncated, 0.5, 0.5)
    # The errors are 1, 1 and 2, or -2 in the middle when terminated; each carries a quarter back.
    assert estimates.T.tolist() == [[1.375, 1.5, 2], [0.5, -2, 2], [1.25, 1, 2]]


def test_the_loss_matches_values_worked_out_on_paper():
    logits = torch.tensor([[0.75, 0.25]] * 4).log().requires_grad_()
    terms = compute_loss_terms(
        logits,
        values=torch.zeros(4),
        actions=torch.tensor([0, 0, 1, 1]),
        old_log_probs=torch.full((4,), math.log(0.5)),
        advantages=torch.tensor([1.0, -1, 2, -2]),
        returns=torch.tensor([1.0, 0, 0, 3]),
        clip_range=0.2,
    )
    # The ratios are 1.5, 1.5, 0.5 and 0.5, so the objectives are 1.2, -1.5, 1.0 and -1.6.
    assert [term.item() for term in terms] == pytest.approx(
        [0.225, 2.5, 0.562335, 0.836988, 0.143841, 1], abs=1e-5
    )
    terms.policy_loss.backward()
    assert logits.grad.any(1).tolist() == [False, True, True, False]


def test_sampling_follows_the_probabilities():
    logits = torch.tensor([0.0, 0.1, 0.0, 0.6, 0.3, 0.0]).log().expand(1000, -1)
    noise = torch.linspace(0, 1 - 2**-24, 1000)
    assert sample_actions(logits, noise).bincount(minlength=6).tolist() == [0, 100, 0, 600, 300, 0]


class Probe:
    """Episodes of one step, in one of three states."""

    spaces = Spaces({"state": Field((1,), 2)}, ("a", "b", "c"))
    storage_dtype = "uint8"
    env_count = 64

    def __init__(self):
        self.states = np.arange(self.env_count) % 3

    def observe(self, out):
        out[:, 0] = self.states
        return out


class NameTheGoal(Probe):
    def step(self, actions, out):
        out.rewards[:], out.terminated[:], out.truncated[:] = actions == self.states, True, False
        self.states = np.roll(self.states, 1)
        self.observe(out.observations)


class TimeLimit(Probe):
    """State 1 pays 1 and ends. State 0 pays nothing and leads to state 1, but its time is up
    just then, and the row starts again in state 0."""

    def __init__(self, honest):
        self.states, self.honest = np.arange(self.env_count) % 2, honest

    def step(self, actions, out):
        truncated = (self.states == 0) & self.honest
        out.rewards[:], out.terminated[:], out.truncated[:] = self.states, ~truncated, truncated
        out.final_observations[:, 0] = np.where(truncated, 1, 2)
        self.observe(out.observations)


class Table(Policy):
    def __init__(self, spaces):
        super().__init__(spaces)
        self.rows = nn.Parameter(torch.zeros(3, 4))

    def forward(self, observation):
        rows = self.rows[observation["state"][:, 0].long()]
        return rows[:, :3], rows[:, 3]


def learn(env):
    torch.manual_seed(0)
    policy = Table(env.spaces)
    ppo = PPO(policy, [env], 4, PPOConfig(minibatch=64, lr=0.1, gamma=0.5))
    for update in range(60):
        ppo.iterate(progress_remaining=1 - update / 60)
    return policy.rows.detach()


def test_the_policy_learns_an_action_for_each_goal():
    assert learn(NameTheGoal())[:, :3].softmax(1).diagonal().min() > 0.98


@pytest.mark.parametrize(
    ("honest", "value"), [(True, 0.5), (False, 0)], ids=["truncated", "control"]
)
def test_a_time_limit_bootstraps_from_the_true_last_state(honest, value):
    assert learn(TimeLimit(honest))[:2, 3].tolist() == pytest.approx([value, 1], abs=0.03)


def test_a2c_takes_one_step_along_the_plain_policy_gradient():
    env = NameTheGoal()
    policy = Table(env.spaces)
    quiet = {"entropy": 0, "barrier": 0, "value_weight": 0, "final_entropy": 0}
    config = PPOConfig(algorithm="a2c", minibatch=16, epochs=3, **quiet)
    ppo = PPO(policy, [env], 4, config)
    ppo.update(rollout := ppo.collector.collect())
    # From uniform choices and zero values, only a right answer has an advantage, which is 1.
    shares = rollout.actions[rollout.actions == rollout.observations[:-1, :, 0]].bincount() / 256
    torch.testing.assert_close(policy.rows.grad[:, :3], shares[:, None] * (1 / 3 - torch.eye(3)))
