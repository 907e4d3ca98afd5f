"""Whatever a report shows for a run is that run's."""

import csv
import json

from support import events, status, tiny_config, tiny_overrides
from tensorboard.plugins.hparams.metadata import (
    SESSION_START_INFO_TAG,
    parse_session_start_info_plugin_data,
)

import pga


def read_report(cli, directory):
    assert cli("report", directory)[0] == 0
    with (directory / "report/report.csv").open() as file:
        return {(row["runs"], row["measure"]): row for row in csv.DictReader(file)}


def read_session(directory):
    content = events(directory).PluginTagToContent("hparams")[SESSION_START_INFO_TAG]
    return parse_session_start_info_plugin_data(content)


def test_runs_with_equal_weights_keep_their_own_scores_and_evaluations(cli, tmp_path):
    (tmp_path / "a.pga").write_text("goto(1, 1)")
    (tmp_path / "b.pga").write_text("repeat(3):\n    mine(Gold)")
    cli("train", "-m", "run_dir=sweep", *tiny_overrides(valid="a.pga,b.pga"))
    runs = sorted(path.parent for path in tmp_path.glob("sweep/*/agent.pt"))
    runs.sort(key=lambda run: pga.load_agent(run).config["valid"])
    assert status(runs[0])["fingerprint"] == status(runs[1])["fingerprint"]
    assert cli("eval", "-m", "checkpoint=sweep", "program=a.pga,b.pga", "rollouts=0")[0] == 0
    assert cli("eval", f"checkpoint={runs[0]}", "split=valid", "rollouts=0")[0] == 0

    rows = read_report(cli, tmp_path / "sweep")
    for label, run in zip(("valid=a.pga", "valid=b.pga"), runs, strict=True):
        own = status(run)["completion_rate"]
        assert float(rows[label, "valid completion"]["mean"]) == own
        assert float(rows[label, f"{label[-5:]} completion"]["mean"]) == own
    assert rows["valid=a.pga", "valid (evaluated) completion"]["seeds"] == "1"
    assert rows["valid=b.pga", "valid (evaluated) completion"]["seeds"] == "0"


def test_runs_are_grouped_by_the_content_of_their_programs(cli, tmp_path):
    for seed, (name, source) in enumerate(
        [("a", "goto(1, 1)"), ("b", "goto(1, 1)"), ("a", "goto(2, 2)")]
    ):
        (tmp_path / f"{name}.pga").write_text(source)
        run_dir = tmp_path / f"sweep/{seed}/seed=0"
        pga.train(tiny_config(run_dir, programs=f"{name}.pga", seed=seed, validations=seed + 1))
    sessions = [read_session(tmp_path / f"sweep/{seed}/seed=0") for seed in range(3)]
    groups = [session.hparams["group"].string_value for session in sessions]
    assert groups[0] == groups[1] != groups[2]
    assert len({session.group_name for session in sessions}) == 3

    for is_old in (False, True):
        for path in tmp_path.glob("sweep/*/*/status.json") if is_old else ():
            content = json.loads(path.read_text())
            del content["inputs"]
            path.write_text(json.dumps(content))
        rows = read_report(cli, tmp_path / "sweep")
        counts = {
            label: row["seeds"] for (label, name), row in rows.items() if name == "valid completion"
        }
        assert sorted(counts.values()) == ["1", "2"]
        assert all(label.startswith("the training programs #") for label in counts)
