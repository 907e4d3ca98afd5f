"""Both modules are really learned, and really judged."""

import numpy as np
import pytest
import torch
from support import EXAMPLES, MAPS, WORLD, Always, PretendDevice, tiny_config

import pga
from pga.core.streams import derive_stream, draw_keys
from pga.core.vocabulary import COMPARISONS
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import generate_episodes, load_split
from pga.execution.references import Oracle
from pga.perception.config import PerceptionConfig
from pga.perception.training import train_perception
from pga.runs.directories import list_bundled_agents
from pga.runs.identity import get_identity_settings
from pga.training.trainer import Trainer
from pga.utils.devices import choose_device


def test_the_bundled_agent_is_the_default_runs_and_completes_held_out_programs(bundled, standard):
    assert list_bundled_agents()["mining"].stat().st_size < 5_000_000
    default = pga.Agent.untrained(pga.TrainConfig().model_dump())
    assert get_identity_settings(bundled.config) == get_identity_settings(default.config)
    summary = bundled.evaluate(
        generate_episodes(standard, load_split(standard, "valid-complex"), 4)
    ).summary
    assert summary["completion_rate"] >= 0.998
    assert summary["path_ratio"] <= 1.01


def test_the_python_api_runs_a_program_on_a_world(bundled):
    assert bundled.run(
        pga.read_program(EXAMPLES / "cross_the_river.pga"), MAPS / "river.yaml"
    ).completed
    assert bundled.run("mine(Gold)", {"map": ["A.G"]}).actions == ["right", "right", "mine_gold"]
    with pytest.raises(pga.PgaError, match=r"the map is 9 x 1, but .* at most 8 x 8"):
        bundled.run("mine(Gold)", {"map": ["A.......G"]})


def test_fresh_policy_weights_complete_almost_nothing(bundled, episodes):
    bundled.policy = pga.Agent.untrained(bundled.config).policy
    assert bundled.evaluate(episodes).summary["completion_rate"] < 0.05


@pytest.mark.parametrize("reply", [False, True])
def test_a_constant_perceiver_completes_under_half(bundled, standard, reply):
    episodes = generate_episodes(standard, load_split(standard, "test"), 2)
    assert (
        run_suite(standard, episodes, bundled.controller(), Always(reply)).summary[
            "completion_rate"
        ]
        < 0.5
    )


def accuracies(agent, worlds):
    """For each quantity, over every comparison with its true count and with one more or less."""
    rows = np.arange(len(worlds.counts))
    worlds.generate(rows, draw_keys(derive_stream("unseen"), rows))
    rates = []
    for quantity, counts in enumerate(worlds.counts.T):
        right = []
        for comparison in COMPARISONS.values():
            numbers = np.maximum(counts + rows % 3 - 1, 0)
            queries = np.stack(np.broadcast_arrays(quantity, comparison, numbers, 0), axis=1)
            right.append(
                agent.perceiver().answer(worlds, rows, queries)
                == Oracle().answer(worlds, rows, queries)
            )
        rates.append(np.mean(right))
    return rates


def test_perception_counts_exactly(bundled, standard):
    assert accuracies(bundled, standard.worlds(3000)) == [1] * 11
    assert accuracies(bundled, standard.worlds(3000, "counting")) == [1] * 11
    world = {"map": WORLD["map"], "inventory": {"Wood": 9998}, "items": [["Gold", 1, 1, 9998]]}
    assert bundled.run("if env[Gold] == 9999 and agent[Wood] == 9998: goto(1, 1)", world).issued


def test_perception_starts_near_chance_and_learns(bundled, standard):
    agent = pga.Agent.untrained(bundled.config | {"seed": 5})
    assert np.mean(accuracies(agent, standard.worlds(600, "counting"))) < 0.62
    list(train_perception(agent.perception, standard, PerceptionConfig(), seed=5))
    assert accuracies(agent, standard.worlds(600, "counting")) == [1] * 11


def test_the_policy_turns_and_mirrors_with_the_map(bundled, standard):
    def logits(rows):
        worlds = standard.load([standard.read_layout({"map": rows})])
        seen = worlds.observe(np.array([0]), np.array([[0, 2, 0, 0]]))
        return bundled.policy(worlds.spaces.split(torch.from_numpy(seen)))[0][0].tolist()

    rows = ["A.~.G", "..~..", "W.=.M"]
    up, down, left, right, *crafts = logits(rows)
    assert logits([row[::-1] for row in rows]) == pytest.approx(
        [up, down, right, left, *crafts], abs=1e-3
    )
    transposed = ["".join(column) for column in zip(*rows, strict=True)]
    assert logits(transposed) == pytest.approx([left, right, up, down, *crafts], abs=1e-3)


def test_a_short_run_really_learns(tmp_path):
    quiet = {"run_dir": tmp_path, "validations": 1, "rollouts": 0, "progress": False}
    sizes = {"ppo": {"worlds": 1024, "minibatch": 1024}, "policy": {"width": 64}}
    config = pga.TrainConfig(total_steps=1e6, penalty_warmup=3e5, threads=1, **sizes, **quiet)
    assert pga.train(config).valid["completion_rate"] > 0.9


def test_auto_takes_a_gpu_when_there_is_one_and_jobs_take_different_ones(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [str(choose_device("auto", slot)) for slot in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert str(choose_device("cpu")) == "cpu"
    with pytest.raises(pga.PgaError, match="sees 2 CUDA GPUs"):
        choose_device("cuda:2")


def test_everything_runs_on_the_agents_device(tmp_path, standard, episodes):
    config = tiny_config(tmp_path, precision="float32")
    agent = pga.Agent.untrained(config.model_dump()).to(torch.device("meta"))
    ppo = Trainer(config, agent, [episodes[0].program]).algorithm
    with PretendDevice() as collection:
        rollout = ppo.collector.collect()
    assert collection.downloads == config.rollout.horizon  # the actions
    assert (
        collection.uploads == config.rollout.horizon + 5
    )  # the observations, and the env's signals
    with PretendDevice() as update:  # and reading a value from `meta` would raise
        assert all(metric.is_meta for metric in ppo.update(rollout).values())
    assert update.downloads == update.uploads == 0
    with PretendDevice() as evaluation:
        list(train_perception(agent.perception, standard, PerceptionConfig(steps=2), seed=0))
        assert agent.run("if env[Gold] < 5: mine(Gold)", WORLD).outcome == "timeout"
    assert evaluation.downloads == 1 + 9
