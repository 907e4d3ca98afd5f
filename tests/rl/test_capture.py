"""Whether the training loop could run as CUDA graphs, and what happens where it could not.

There is no GPU here, so `SimulatedGraph` stands in for the device's part.
"""

import pytest
import torch
from support import ROOT, events, tiny_config
from test_memory import Gru
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import pga
from pga.nets import DensePolicy
from pga.rl.capture import GraphRecorder
from pga.rl.config import PPOConfig
from pga.training import run
from pga.training.trainer import create_trainer

RECURRENT = {"policy.network": f"{Gru.__module__}.Gru"}


class SimulatedGraph(TorchDispatchMode):
    """Like a CUDA graph, it replays operators on the same memory with the same Python arguments,
    and runs no Python of the recorded function. Recording leaves no effect on existing tensors."""

    def __init__(self):
        super().__init__()
        self.calls, self.backups = [], []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        values = (
            dict(zip((each.name for each in operator._schema.arguments), args, strict=False))
            | kwargs
        )
        for argument in operator._schema.arguments:
            if argument.is_write and argument.name in values:
                self.backups += [
                    (each, each.clone()) for each in tree_leaves(values[argument.name])
                ]
        result = operator(*args, **kwargs)
        if not operator.is_view and torch.Tag.inplace_view not in operator.tags:
            aliases = tree_map_only(torch.Tensor, torch.Tensor.detach, (args, kwargs, result))
            self.calls.append((operator, *aliases))
        return result

    @torch.no_grad()
    def replay(self):
        for operator, args, kwargs, result in self.calls:
            outputs = tree_leaves(operator(*args, **kwargs))
            for buffer, output in zip(tree_leaves(result), outputs, strict=True):
                if torch.is_tensor(buffer):
                    buffer.copy_(output)


def record_simulated_graph(recorder, function):
    with torch.random.fork_rng(devices=[]), SimulatedGraph() as graph:
        result = function()
    with torch.no_grad():
        for tensor, backup in reversed(graph.backups):
            tensor.copy_(backup)
    return graph.replay, result


@pytest.fixture(autouse=True)
def simulate_graphs(monkeypatch):
    monkeypatch.setattr(GraphRecorder, "record_graph", record_simulated_graph)
    monkeypatch.syspath_prepend(ROOT / "docs/examples")


def train(capture_mode, update_count=6, **changes):
    config = tiny_config(None, **{"total_steps": 8192, "penalty_warmup": 2000} | changes)
    agent = pga.Agent.untrained(config.model_dump())
    program = pga.parse("mine(Gold)\ngoto(1, 1)\nplace(Gold, 2, 2)")
    trainer = create_trainer(config, agent, [program], capture_mode=capture_mode)
    metrics = [trainer.update() for _ in range(update_count)]
    return trainer.algorithm.recorder, agent.fingerprint(), metrics


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"precision": "bfloat16", "ppo.epochs": 2},
        {"ppo.algorithm": "a2c", "ppo.optimizer": "rmsprop"},
        {"policy.network": "pga.nets.ConvolutionalPolicy"},
        {"observation": "pixels", "ppo.worlds": 8, "ppo.minibatch": 32},
        RECURRENT,
    ],
    ids=["default", "bfloat16", "a2c", "convolutional", "pixels", "recurrent"],
)
def test_replayed_graphs_give_the_uncaptured_results(changes):
    recorder, *results = train("capture", 8, **changes)
    assert recorder.blockers == {}
    assert recorder.graph_count >= 11  # nine steps of inference, their completion, and the update
    assert results == list(train("off", 8, **changes)[1:])


def test_two_groups_collect_the_rollout_of_one(monkeypatch):
    def collect(group_count):
        monkeypatch.setattr("pga.training.trainer._count_groups", lambda *_: group_count)
        config = tiny_config(None, **{"ppo.horizon": 40}, **RECURRENT)
        agent = pga.Agent.untrained(config.model_dump())
        trainer = create_trainer(config, agent, [pga.parse("goto(1, 1)\ngoto(4, 4)")])
        assert len(trainer.tasks) == group_count
        torch.manual_seed(0)
        return trainer.algorithm.collector.collect()

    expected = collect(1)
    assert expected.truncated.sum() > 8  # more than one batch of final observations
    torch.testing.assert_close(collect(2), expected)


class Uncapturable(DensePolicy):
    def __init__(self, spaces, fault: str = "", width: int = 32):
        super().__init__(spaces, width)
        self.fault, self.call_count, self.average = fault, 0, torch.zeros(())

    def forward(self, observation):
        logits, values = super().forward(observation)
        self.call_count += 1
        match self.fault:
            case "value":
                values = values / max(1, values.abs().max().item())
            case "shape":
                values = values - 0 * values[values > 0].sum()
            case "host":
                values = values * torch.tensor([0.5])
            case "counter":
                values = values * min(1, self.call_count / 1000)
            case "replaced":
                self.average = 0.9 * self.average + 0.1 * values.detach().mean()
            case "random":
                values = values + torch.rand_like(values)
            case "branch" if self.call_count % 7 == 0:
                values = values.tanh()
        return logits, values


@pytest.mark.parametrize(
    ("fault", "expected_reason"),
    [
        ("value", "reads a tensor's value into Python"),
        ("shape", "shape depends on the data"),
        ("host", "makes a tensor from host data"),
        ("counter", "a Python number changes between calls"),
        ("replaced", "a tensor is replaced between calls"),
        ("random", "draws random numbers"),
        ("branch", "sequence of operations changes"),
    ],
)
def test_uncapturable_network_runs_uncaptured_with_a_reason(fault, expected_reason):
    changes = {"policy.network": f"{__name__}.Uncapturable", "policy.fault": fault}
    recorder, *results = train("capture", **changes)
    assert expected_reason in recorder.blockers["inference"]
    if fault in ("value", "shape", "host"):
        assert recorder.blockers["the update"].startswith("test_capture.py:")
        assert recorder.graph_count == 0
        assert results == list(train("off", **changes)[1:])


def test_schedule_as_a_python_number_is_detected(monkeypatch):
    schedule, get_bonus_weights = iter(range(100, 0, -1)), PPOConfig.get_bonus_weights
    monkeypatch.setattr(
        PPOConfig,
        "get_bonus_weights",
        lambda self, _: get_bonus_weights(self, next(schedule) / 100),
    )
    recorder, *_ = train("check")
    assert list(recorder.blockers) == ["the update"]
    assert "a Python number changes" in recorder.blockers["the update"]


def test_failed_capture_falls_back_to_the_same_results(monkeypatch):
    def fail(recorder, function):
        raise RuntimeError("operation not permitted when stream is capturing\nmore advice")

    monkeypatch.setattr(GraphRecorder, "record_graph", fail)
    recorder, *results = train("capture")
    assert recorder.blockers["the update"] == "operation not permitted when stream is capturing"
    assert results == list(train("off")[1:])


@pytest.mark.parametrize(
    ("changes", "expected_reason"),
    [
        ({"policy.network": "pga.nets.PlanningPolicy"}, "a planning policy iterates"),
        (
            {"policy.network": f"{__name__}.Uncapturable", "policy.fault": "value"},
            "test_capture.py",
        ),
    ],
)
def test_log_says_once_why_training_is_uncaptured(
    tmp_path, monkeypatch, capsys, changes, expected_reason
):
    monkeypatch.setattr(
        run, "create_trainer", lambda *args: create_trainer(*args, capture_mode="capture")
    )
    pga.train(tiny_config(tmp_path, **changes))
    output = capsys.readouterr().out
    assert output.count(f"Running the update without CUDA graphs: {expected_reason}") == 1
    assert len(events(tmp_path).Tensors("speed/uncaptured")) == 2
