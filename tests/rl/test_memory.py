"""PPO with recurrent policies."""

import numpy as np
import pytest
import torch
from support import WORLD, same_weights, tiny_config
from torch import nn

import pga
from pga.core.arrays import Field, Spaces
from pga.nets import SteppedPolicy
from pga.rl.config import PPOConfig
from pga.rl.ppo import PPO

COUNT = 64


class Recall:
    """Shows one of two cues, then nothing, and pays for naming the cue at the fourth step."""

    spaces = Spaces({"cue": Field((2,), 1)}, ("first", "second"))
    storage_dtype = "int16"
    env_count = COUNT

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.cues, self.ages = self.random.integers(2, size=COUNT), np.zeros(COUNT, int)
        self.answers = []

    def observe(self, out):
        out[:] = np.eye(2)[self.cues] * (self.ages == 0)[:, None]
        return out

    def step(self, actions, out):
        over = self.ages == 3
        right = over & (actions == self.cues)
        self.answers += right[over].tolist()
        self.ages = (self.ages + 1) * ~over
        self.cues = np.where(over, self.random.integers(2, size=COUNT), self.cues)
        out.rewards[:], out.terminated[:], out.memory_reset_mask[:] = right, over, over
        self.observe(out.observations)


class Gru(SteppedPolicy):
    def __init__(self, spaces, remembers: bool = True, width: int = 16):
        super().__init__(spaces, memory_size=width)
        self.remembers = remembers
        self.cell = nn.GRUCell(spaces.size, width)
        self.head = nn.Linear(width, len(spaces.actions) + 1)

    def step(self, observation, memory):
        seen = torch.cat([field.flatten(1) for field in observation.values()], dim=1)
        memory = self.cell(seen.float(), memory * self.remembers)
        outputs = self.head(memory)
        return outputs[:, :-1], outputs[:, -1], memory


@pytest.mark.parametrize(
    ("remembers", "low", "high"), [(True, 0.97, 1), (False, 0.4, 0.6)], ids=["memory", "control"]
)
def test_a_cue_is_recalled_three_steps_later(remembers, low, high):
    torch.manual_seed(0)
    env = Recall()
    # Rollouts of 6 steps cut every third episode in two, so memory has to outlast them.
    config = PPOConfig(minibatch=192, lr=0.03, final_entropy=0)
    ppo = PPO(Gru(env.spaces, remembers), [env], 6, config)
    for update in range(80):
        ppo.iterate(progress_remaining=1 - update / 80)
    assert low <= np.mean(env.answers[-10 * COUNT :]) <= high


class Lifetimes:
    """Episodes end after 2 steps in the first world, and are cut short after 3 in the second."""

    spaces = Spaces({"blank": Field((1,), 1)}, ("a", "b"))
    storage_dtype = "int16"
    env_count = 2

    def __init__(self, forgets):
        self.steps, self.forgets = 0, forgets

    def observe(self, out):
        out[:] = 0
        return out

    def step(self, actions, out):
        self.steps += 1
        over, cut = np.array([[self.steps % 2 == 0, False], [False, self.steps % 3 == 0]])
        out.terminated[:], out.truncated[:], out.final_observations[:] = over, cut, 0
        out.memory_reset_mask[:] = over | cut if self.forgets is None else self.forgets


class Clock(SteppedPolicy):
    """Its value is the number of steps that it remembers."""

    def __init__(self, spaces):
        super().__init__(spaces, memory_size=1)
        self.logits = nn.Parameter(torch.zeros(2))

    def step(self, observation, memory):
        return self.logits.expand(len(memory), -1), memory[:, 0], memory + 1


def clock_readings(forgets=None):
    """The values and the one-step returns of two rollouts, for each world."""
    env = Lifetimes(forgets)
    config = PPOConfig(minibatch=8, gamma=1, gae_lambda=0)
    ppo = PPO(Clock(env.spaces), [env], 4, config)
    values, returns = [], []
    for _ in range(2):
        rollout = ppo.collector.collect()
        (minibatch,) = ppo.iterate_minibatches(rollout, 1)
        values.append(minibatch.outputs["values"].view(2, 4))
        assert torch.equal(values[-1].flatten(), minibatch.old_values)
        returns.append((rollout.next_values * ~rollout.terminated).T)
    return torch.cat(values, dim=1).tolist(), torch.cat(returns, dim=1).tolist()


def test_memory_ends_with_its_episode_and_not_with_the_rollout():
    values, returns = clock_readings()
    assert values == [[0, 1, 0, 1, 0, 1, 0, 1], [0, 1, 2, 0, 1, 2, 0, 1]]
    # An episode that is cut short bootstraps with its own memory, not the next one's blank.
    assert returns == [[1, 0, 1, 0, 1, 0, 1, 0], [1, 2, 3, 1, 2, 3, 1, 2]]


def test_an_env_can_keep_memory_through_the_end_of_a_return():
    values, returns = clock_readings(forgets=np.zeros(2, bool))
    assert values == [list(range(8))] * 2
    assert returns[0] == [1, 0, 3, 0, 5, 0, 7, 0]


def test_a_users_recurrent_policy_trains_resumes_and_runs(tmp_path):
    changes = {"policy.network": f"{__name__}.Gru", "checkpoint_every": 2560}
    first, second = (pga.train(tiny_config(tmp_path / name, **changes)) for name in "ab")
    (second.run_dir / "agent.pt").unlink()
    assert not pga.train(tiny_config(second.run_dir, **changes)).skipped
    assert same_weights(first.run_dir, second.run_dir)
    assert pga.load_agent(first.run_dir).run("mine(Gold)", WORLD).actions
