"""The choices of `agent=`, perception noise, and the commands for the paper's comparison."""

import csv
import json
import shutil

import pytest
import torch
import yaml
from PIL import Image
from support import ROOT, tiny_config, tiny_overrides

import pga
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import load_split
from pga.execution.references import Expert, Oracle
from pga.nets import ModulatedPolicy
from pga.reports.comparison import PAPER
from pga.reports.groups import Group, group_runs
from pga.reports.runs import Run
from pga.runs.directories import find_runs
from pga.runs.identity import get_identity_settings
from pga.training.trainer import Trainer

ABLATIONS = sorted(f"ablation/{file.stem}" for file in ROOT.glob("configs/agent/ablation/*"))


@pytest.mark.parametrize("name", [*PAPER, *ABLATIONS])
def test_an_agent_means_the_same_in_python_and_on_the_command_line(cli, name):
    composed = yaml.safe_load(cli("train", f"agent={name}", "--cfg", "job")[1])
    assert composed["agent"] == name
    assert get_identity_settings(composed) == get_identity_settings(
        pga.TrainConfig(agent=name).model_dump()
    )


@pytest.mark.parametrize("name", ["concat", *ABLATIONS])
def test_each_variant_trains_and_loads(tmp_path, name):
    trained = pga.train(tiny_config(tmp_path, agent=name, total_steps=1024))
    fresh = pga.Agent.untrained(trained.agent.config).policy
    weights = zip(pga.load_agent(tmp_path).policy.parameters(), fresh.parameters(), strict=True)
    assert not any(torch.equal(*pair) for pair in weights)


@pytest.mark.parametrize("budget", ["cpu", "gpu"])
def test_a_budget_covers_every_agent_at_exactly_equal_steps(cli, budget):
    for sweep, names in (("agents", PAPER), ("ablations", [*ABLATIONS, "concat", "modular"])):
        output = cli("train", f"experiment=paper/{budget}-{sweep}", "--cfg", "all")[1]
        config = yaml.safe_load(output)
        assert set(config["hydra"]["sweeper"]["params"]["agent"].split(",")) == set(names)
        batches = {pga.TrainConfig(agent=name).rollout.step_count for name in names}
        assert not any(config["total_steps"] % batch for batch in batches)


@pytest.mark.parametrize("modulation", ["none", "input", "layers", "both"])
def test_only_concat_has_no_weights_that_depend_on_the_goal(standard, monkeypatch, modulation):
    # With its ReLUs gone, a network whose goal is only ever added is linear in goal and map.
    for name in ("relu", "relu_"):
        monkeypatch.setattr(torch.Tensor, name, lambda tensor: tensor)
    torch.manual_seed(0)
    policy = ModulatedPolicy(standard.spaces, modulation=modulation)
    for weight in policy.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    observation = {
        "map": torch.rand(2, 9, 8, 8).round()[[0, 1, 0, 1]],
        "goal": torch.eye(8)[[0, 0, 1, 1]],
        "position": torch.ones(4, 2),
    }
    a, b, c, d = policy(observation)[0]
    assert torch.allclose(a - b, c - d, atol=1e-2) == (modulation == "none")


def test_noise_flips_its_share_of_answers_whatever_the_batch(standard, episodes):
    def evaluate(noise, batch_size=4096):
        return run_suite(standard, episodes, Expert(), Oracle(), 0, batch_size, noise).summary

    noisy = evaluate(0.2)
    kinds = noisy["queries"].values()
    right = sum(kind["count"] * kind["rate"] for kind in kinds) / sum(k["count"] for k in kinds)
    assert right == pytest.approx(0.8, abs=0.025)
    assert noisy["completion_rate"] < evaluate(0.05)["completion_rate"] < 1
    assert evaluate(0.2, batch_size=300) == noisy


@pytest.mark.parametrize(
    ("rates", "rising"), [((0.1, 0.2, 0.3, 0.4), True), ((0.1, 0.9, 0.99, 0.991), False)]
)
def test_a_curve_that_still_rises_is_unconverged(rates, rising):
    curve = [{"steps": steps, "completion_rate": rate} for steps, rate in enumerate(rates, 1)]
    assert Group("", [Run({}, 0, "finished", curve=curve)], [0]).unconverged == rising


def test_a_report_labels_runs_by_their_agent_and_by_what_was_changed_from_it():
    def labels(*changes):
        configs = (pga.TrainConfig(**each).model_dump() for each in changes)
        groups, _ = group_runs([Run.of(config, "finished", {}) for config in configs], {})
        return [group.label for group in groups]

    assert labels({"agent": "lstm"}, {}) == ["agent=lstm", "agent=modular"]
    assert labels({"agent": "lstm"}, {"agent": "lstm", "ppo": {"lr": 0.01}}, {}) == [
        "agent=lstm, ppo.lr=0.01",
        "agent=lstm, ppo.lr=0.012",
        "agent=modular, ppo.lr=0.01",
    ]


def test_one_command_runs_the_comparison_and_one_makes_its_table(cli, tmp_path, monkeypatch):
    # The real budget, cut down to two agents and one ablation, and to 15 programs in a split.
    data = tmp_path / "configs"
    shutil.copytree(ROOT / "configs", data)
    for sweep, agents in (("agents", "modular,lstm-english"), ("ablations", "ablation/a2c")):
        file = data / f"experiment/paper/cpu-{sweep}.yaml"
        head = file.read_text().partition("      agent:")[0]
        file.write_text(f"{head}      agent: {agents}\n")
    monkeypatch.setattr("pga.cli.hydra_app.DATA", tmp_path)
    monkeypatch.setattr("pga.agent.comparison.count_available_cores", lambda: 1)
    monkeypatch.setattr("pga.cli.sweeping.signal.signal", lambda *_: None)
    monkeypatch.setenv("PGA_JOB_THREADS", "1")
    monkeypatch.setattr("pga.evaluation.suites.load_split", lambda *each: load_split(*each)[:15])

    command = (
        "reproduce",
        "paper",
        *tiny_overrides(seed="0,1", threads=1),
        "hydra.launcher.n_jobs=1",
    )
    code, output = cli(*command)
    assert (code, output.count("finished;")) == (0, 6), output
    assert "Evaluated 18 of 18" in output
    code, output = cli(*command)
    assert (code, output.count("skipped;"), output.count("Evaluated")) == (0, 6, 0)

    code, output = cli("compare", "paper")
    assert code == 0
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines()]
    english, modular = (row for row in rows if row[:1] in (["English"], ["program"]))
    assert english[-3:] == ["54.9", "32.4", "41.0"]
    assert modular[-3:] == ["94.0", "91.8", "2.3"]
    scores = [
        json.loads((run.path / "eval/test/summary.json").read_text())["test"]["completion_rate"]
        for run in find_runs(tmp_path / "paper/agents")
        if run.read_config()["agent"] == "modular"
    ]
    assert modular[3].startswith(f"{50 * sum(scores):.1f} ± ")
    with (tmp_path / "paper/report/comparison.csv").open() as file:
        measured = {(row["runs"], row["measure"]) for row in csv.DictReader(file) if row["mean"]}
    assert ("modular", "test (perception_noise=0.1) completion") in measured
    for name in ("curves", "lengths", "noise", "ablations"):
        assert Image.open(tmp_path / f"paper/report/{name}.png").width > 500

    shutil.rmtree(find_runs(tmp_path / "paper/agents")[0].path)
    assert "never started" in cli("compare", "paper")[1]


def test_a_seed_that_fails_is_named_beside_the_others(cli, tmp_path, monkeypatch):
    update = Trainer.update
    monkeypatch.setattr(Trainer, "update", lambda self: 1 / self.config.seed and update(self))
    agents = "modular,ablation/conv"
    overrides = tiny_overrides(run_dir="agents", agent=agents, seed="0,1", total_steps=512)
    cli("train", "-m", *(each for each in overrides if "policy.width" not in each))
    code, output = cli("compare", ".")
    assert (code, output.count("seed 0 failed, seed 1 not evaluated")) == (0, 2)


def test_the_comparison_refuses_what_is_not_one(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert "sees 0 CUDA GPUs" in cli("reproduce", "paper", "--budget", "gpu")[1]
    assert not list(tmp_path.iterdir())
    assert "holds no comparison" in cli("compare", ".")[1]
    for steps in (512, 1024):
        pga.train(tiny_config(tmp_path / f"agents/{steps}", total_steps=steps))
    assert "differ in more than their agent and seed" in cli("compare", ".")[1]
