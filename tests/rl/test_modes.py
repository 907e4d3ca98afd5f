import pytest
import torch
from support import WORLD, events, same_weights, tiny_config
from torch import nn

import pga
from pga.nets import DensePolicy


class Regularized(DensePolicy):
    def __init__(self, spaces, width: int = 32):
        super().__init__(spaces, width)
        self.norm, self.dropout = nn.BatchNorm1d(len(spaces.actions)), nn.Dropout(0.5)

    def forward(self, observation):
        logits, values = super().forward(observation)
        return self.dropout(self.norm(10 * logits)), values


NETWORK = {"policy.network": f"{__name__}.Regularized"}


def test_nothing_is_clipped_before_the_weights_change(tmp_path, capsys):
    trained = pga.train(tiny_config(tmp_path, **NETWORK, **{"ppo.minibatch": 512}))
    writer = events(tmp_path)
    assert [point.value for point in writer.Scalars("ppo/clip_fraction")] == [0] * 8
    assert max(point.value for point in writer.Scalars("ppo/approx_kl")) < 1e-6
    assert "dropout is off" in capsys.readouterr().out
    assert trained.agent.policy.norm.num_batches_tracked == 8
    assert not torch.equal(trained.agent.policy.norm.running_var, torch.ones(14))


@pytest.mark.parametrize("env_count", [1, 4])
def test_batch_normalization_trains_and_resumes_with_batches_of_one(tmp_path, env_count):
    changes = NETWORK | {"ppo.worlds": env_count, "total_steps": 320, "checkpoint_every": 192}
    first, second = (pga.train(tiny_config(tmp_path / name, **changes)) for name in "ab")
    (second.run_dir / "agent.pt").unlink()
    pga.train(tiny_config(second.run_dir, **changes))
    assert same_weights(first.run_dir, second.run_dir)
    assert first.agent.run("mine(Gold)", WORLD).actions
