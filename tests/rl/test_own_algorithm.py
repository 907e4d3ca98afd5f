"""A researcher's own loss, reward, learner or perception network is one class and one setting."""

import numpy as np
import pytest
import torch
from support import ROOT, events, same_weights, tiny_config, tiny_overrides
from torch import nn

import pga
from pga.evaluation.suites import load_split
from pga.rl import Algorithm, compute_gae
from pga.rl.episode_statistics import EpisodeStatistics
from pga.training.trainer import Trainer

AUXILIARY = {
    "algorithm": "auxiliary_loss.RewardPrediction",
    "policy.network": "auxiliary_loss.PredictingPolicy",
}
INTRINSIC = {"algorithm": "intrinsic_reward.Distillation"}


class Reinforce(Algorithm):
    discount: float = 0.9

    def create_optimizers(self):
        return [torch.optim.Adam(self.policy.parameters(), 0.01)]

    def update(self, rollout):
        zeros = torch.zeros_like(rollout.rewards)
        returns = compute_gae(
            rollout.rewards, zeros, zeros, rollout.terminated, rollout.truncated, self.discount, 1
        )
        (minibatch,) = self.iterate_minibatches(rollout, 1, returns=returns)
        log_probs = torch.distributions.Categorical(logits=minibatch.outputs["logits"]).log_prob(
            minibatch.actions
        )
        loss = -(log_probs * minibatch.returns).mean()
        self.step_optimizers(loss, max_grad_norm=1)
        return {"loss": loss, "discount": self.discount}


class PooledPerception(nn.Module):
    def __init__(self, spaces, quantities, width, bias=False):
        super().__init__()
        self.linear = nn.Linear(12, quantities, bias=bias)

    def forward(self, observation, quantity):
        features = torch.cat([observation["map"].sum((2, 3)), observation["inventory"]], 1)
        return self.linear(features.float()).gather(1, quantity[:, None])[:, 0]


@pytest.fixture(autouse=True)
def importable_examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")


@pytest.mark.parametrize(
    ("changes", "tag"),
    [
        (AUXILIARY, "ppo/reward_loss"),
        (INTRINSIC, "ppo/bonus"),
        ({"algorithm": f"{__name__}.Reinforce"}, "train/loss"),
    ],
)
def test_it_logs_changes_the_weights_and_resumes_exactly(tmp_path, changes, tag):
    changes = changes | {"checkpoint_every": 2560}
    first, second = (pga.train(tiny_config(tmp_path / name, **changes)).run_dir for name in "ab")
    assert {tag, "rollout/ep_rew_mean", "rollout/ep_len_mean"} <= set(
        events(first).Tags()["scalars"]
    )
    (second / "agent.pt").unlink()
    assert not pga.train(tiny_config(second, **changes)).skipped
    assert same_weights(first, second)
    plain = pga.train(tiny_config(tmp_path / "plain", **changes | {"algorithm": "pga.rl.PPO"}))
    assert not same_weights(first, plain.run_dir)


@pytest.mark.parametrize("changes", [AUXILIARY, INTRINSIC])
def test_the_examples_can_be_captured(tmp_path, standard, changes):
    config = tiny_config(tmp_path, **changes)
    agent = pga.Agent.untrained(config.model_dump())
    trainer = Trainer(config, agent, load_split(standard, "valid"), capture_mode="check")
    for _ in range(4):
        trainer.update()
    assert trainer.algorithm.recorder.blockers == {}


def test_its_settings_are_swept_recorded_and_checked(cli, tmp_path):
    overrides = tiny_overrides(**AUXILIARY)
    assert cli("train", "-m", "run_dir=sweep", "algorithm.weight=0,2", *overrides)[0] == 0
    assert "| algorithm.weight=2 " in cli("report", "sweep")[1]
    assert not same_weights(*tmp_path.glob("sweep/*/agent.pt"))
    assert "did you mean 'algorithm.weight'" in cli("train", "algorithm.wieght=1", *overrides)[1]
    assert "not a subclass of pga.rl.Algorithm" in cli("train", "algorithm=pga.nets.DensePolicy")[1]


def test_an_own_perception_network_trains_on_visited_states_too(cli, tmp_path):
    overrides = tiny_overrides(
        **{"perception.network": f"{__name__}.PooledPerception", "perception.bias": True}
    )
    for share in (0, 1):
        assert (
            cli("train", f"run_dir={share}", f"perception.visited_share={share}", *overrides)[0]
            == 0
        )
    plain, visited = pga.load_agent("0"), pga.load_agent("1")
    assert all(
        map(torch.equal, plain.policy.parameters(), visited.policy.parameters(), strict=True)
    )
    assert not torch.equal(plain.perception.linear.bias, visited.perception.linear.bias)
    losses = [point.value for point in events(tmp_path / "1").Scalars("perception/loss")]
    assert losses[1] < losses[0] / 5  # visited states have no counts in the hundreds


def test_episode_statistics_span_rollouts():
    statistics, ended = EpisodeStatistics(2), np.array([[False, False], [True, False]])
    assert [*statistics.record_rollout(np.ones((2, 2), np.float32), ended).values()] == [2, 2]
    metrics = statistics.record_rollout(np.full((2, 2), 0.5, np.float32), ended[:, ::-1])
    assert metrics == {"rollout/ep_rew_mean": 3, "rollout/ep_len_mean": 4}
