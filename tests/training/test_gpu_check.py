import pytest
import torch
from support import tiny_config

import pga
from pga.nets import DensePolicy
from pga.training.gpu_check import check_device


def test_device_check_prints_every_section_and_fails_an_untrained_agent():
    lines = []
    with pytest.raises(pga.PgaError, match="should have reached 99%"):
        check_device(tiny_config(None), 0.99, lines.append)
    labels = ["Device", "Parity", "Graphs", "Capture", "Seed", "Speed", "Phases", "Learning"]
    assert [line.split(":")[0] for line in lines] == labels


class Unrepeatable(DensePolicy):
    generator = torch.Generator()  # which no seed resets

    def forward(self, observation):
        logits, values = super().forward(observation)
        return logits, values + torch.rand((), generator=self.generator)


def test_device_check_fails_when_weights_differ():
    with pytest.raises(pga.PgaError, match="have different weights"):
        check_device(tiny_config(None, **{"policy.network": f"{__name__}.Unrepeatable"}), 0)
