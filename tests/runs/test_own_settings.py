"""Worlds, programs and names of a researcher's own are settings."""

import json
import re

import pytest
import yaml
from support import EXAMPLES, ROOT, lines_of, tiny_overrides

import pga
from pga.evaluation.sampling import sample_program_sets
from pga.lang.sampler import SamplerConfig
from pga.worlds import load_environment


def test_generator_options_reach_training_evaluation_and_replay(cli, tmp_path):
    options = "generator.min_side=10", "generator.max_side=10", "generator.river_share=0"
    assert cli("train", "run_dir=run", *options, *tiny_overrides(programs="split:train"))[0] == 0
    assert pga.load_agent("run").environment.spec.options["max_side"] == 10
    evaluation = "checkpoint=run", "split=valid", "worlds_per_program=1", "rollouts=0", "threads=1"
    assert cli("eval", *evaluation, "out=out")[0] == 0
    records = lines_of(tmp_path / "out/episodes.jsonl")
    assert 300 < len(records) < 500  # without those that must build a bridge
    assert {len(record["world"]["map"]) for record in records} == {10}
    assert not any("~" in "".join(record["world"]["map"]) for record in records)
    assert cli("replay", "out")[0] == 0
    assert (
        "generator.river_share was 0 and is now None"
        in cli("train", "run_dir=run", *options[:2], *tiny_overrides(programs="split:train"))[1]
    )
    assert load_environment("standard", options={"max_side": 10}) is not load_environment(
        "standard"
    )


def test_an_option_that_equals_its_default_still_counts_as_given(cli):
    cli("train", "run_dir=plain", *tiny_overrides())
    assert pga.load_agent("plain").config["practice"]["max_walls"] == 0.05
    changes = "generator.max_walls=0", "policy.network=pga.nets.DensePolicy"
    assert cli("train", "--config-path", "plain", "run_dir=given", *changes)[0] == 0
    assert pga.load_agent("given").config["practice"] == {}
    assert pga.TrainConfig(sampler={"seed": 0}).sampler == {"seed": 0}
    assert "sampler.* samples" in cli("train", "sampler.seed=0", *tiny_overrides())[1]


def test_one_command_samples_sets_without_and_with_while(cli, tmp_path):
    assert (
        cli("sample", "sets", "sampler.count=30", "train.exclude=while,Iron", "test.require=while")[
            0
        ]
        == 0
    )
    sets = {
        path.stem: [line["program"] for line in lines_of(path)]
        for path in tmp_path.glob("sets/*.jsonl")
    }
    assert len({source for sources in sets.values() for source in sources}) == 90
    assert not any(re.search("while|Iron", source) for source in sets["train"] + sets["valid"])
    assert all("while" in source for source in sets["test"])

    suites = "program=sets/valid.jsonl,sets/test.jsonl", "split=valid-short", "worlds_per_program=2"
    assert cli("eval", *suites, "out=out", "rollouts=0")[0] == 0
    summaries = json.loads((tmp_path / "out/summary.json").read_text())
    counts = {name: summary["episodes"] for name, summary in summaries.items()}
    assert counts == {"valid-short": 1000, "valid.jsonl": 60, "test.jsonl": 60}
    assert "did you mean 'train'" in cli("sample", "other", "trian.exclude=while")[1]
    assert "did you mean 'while'" in cli("sample", "other", "train.exclude=whle")[1]


def test_sampler_settings_replace_the_training_and_validation_programs(cli):
    overrides = tiny_overrides(programs="split:train", valid="split:valid")
    assert (
        cli("train", "run_dir=run", "sampler.count=20", "sampler.exclude=if,while", *overrides)[0]
        == 0
    )
    agent = pga.load_agent("run")
    assert (agent.trained_programs.size, agent.config["sampler"]["exclude"]) == (
        20,
        ["if", "while"],
    )


def test_a_world_without_effects_is_sampled_without_loops(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    lamps = load_environment("lamps:Lamps")
    sources = [
        each.source for each in sample_program_sets(lamps, {"a": SamplerConfig(count=20)})["a"]
    ]
    assert any("is_lit" in source for source in sources)
    assert not any("while" in source for source in sources)


def test_suites_with_equal_names_and_ids_stay_apart(cli, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        record = {"id": 1, "program": "goto(2, 1)", "world": {"map": ["A."]}}
        (tmp_path / name / "suite.jsonl").write_text(json.dumps(record))
    assert cli("eval", "episodes=a/suite.jsonl,b/suite.jsonl", "out=out", "rollouts=0")[0] == 0
    ids = [record["id"] for record in lines_of(tmp_path / "out/episodes.jsonl")]
    assert ids == ["a/suite.jsonl/1", "b/suite.jsonl/1"]


def test_labels_keep_equal_runs_apart(cli):
    for name, label in (("a", "my idea (v2)"), ("b", "baseline")):
        cli("train", f"run_dir={name}", f"label={label}", *tiny_overrides())
    report = cli("report", "a", "b")[1]
    assert "| label=my idea (v2) |" in report
    assert "| label=baseline " in report


@pytest.mark.parametrize(
    ("change", "depth"),
    [("policy.network=pga.nets.DensePolicy", 2), ("policy.depth=4", 4), ("agent=lstm", 2)],
)
def test_the_quick_experiment_suits_any_network(cli, tmp_path, change, depth):
    assert (
        cli("train", "experiment=quick", "run_dir=run", change, *tiny_overrides(programs=EXAMPLES))[
            0
        ]
        == 0
    )
    assert yaml.safe_load((tmp_path / "run/config.yaml").read_text())["policy"]["depth"] == depth


@pytest.mark.parametrize(
    ("name", "ours"),
    [("learning_rate", "ppo.lr"), ("ppo.n_steps", "rollout.horizon"), ("+ent_coef", "ppo.entropy")],
)
def test_a_setting_of_another_library_is_answered_with_ours(cli, name, ours):
    assert f"here it is {ours}" in cli("train", f"{name}=1")[1]
