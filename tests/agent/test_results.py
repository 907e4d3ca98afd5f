"""What evaluations and rollouts leave in their directories."""

import json
import shutil

import pytest
from serving import reply
from support import EXAMPLES, lines_of, tiny_config, tiny_overrides

import pga
from pga.utils.outputs import MANIFEST

PATROL = f"program={EXAMPLES / 'patrol.pga'}", "rollouts=0"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("eval", *PATROL, "out=data"), "summary.json"),
        (("eval", *PATROL, "out=data"), "episodes.jsonl"),
        (("do", "Mine a gold", "--out", "data"), "instruction.txt"),
        (("eval", "-m", *PATROL, "out=data"), "multirun.yaml"),
        (("train", "-m", "run_dir=data", *tiny_overrides()), "sweep.json"),
        (("splits", "--rebuild", "data"), "train.jsonl"),
    ],
)
def test_a_users_file_is_never_replaced(cli, tmp_path, command, name):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / name).write_text('{"mine": 1}')
    code, output = cli(*command)
    assert code == 1
    assert f"data/{name} is not " in output
    assert {path.name: path.read_text() for path in tmp_path.glob("data/[!.]*")} == {
        name: '{"mine": 1}'
    }


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_second_evaluation_leaves_nothing_of_the_first(cli, tmp_path, has_manifest):
    cli("eval", *PATROL, "out=out")
    cli("replay", "out")
    if not has_manifest:  # as 0.4.0 left it
        for manifest in tmp_path.rglob(MANIFEST):
            manifest.unlink()
    (tmp_path / "other.pga").write_text("goto(1, 1)")
    assert cli("eval", "program=other.pga", "out=out")[0] == 0
    assert list(json.loads((tmp_path / "out/summary.json").read_text())) == ["other.pga"]
    assert len(list(tmp_path.glob("out/events*"))) == 1
    assert not list(tmp_path.glob("out/replays/[!.]*"))


def test_every_bad_run_is_named_and_the_others_are_evaluated(cli, tmp_path):
    pga.train(tiny_config(tmp_path / "runs/b"))
    for name in "ac":
        shutil.copytree(tmp_path / "runs/b", tmp_path / "runs" / name)
    (tmp_path / "runs/a/agent.pt").write_text("damaged")
    (tmp_path / "runs/c/agent.pt").unlink()
    code, output = cli("eval", "checkpoint=runs", *PATROL, "out=out")
    assert code == 1
    assert "2 of 3 runs could not be evaluated:\n  runs/a\n" in output
    assert "\n  runs/c\n" in output
    (summary,) = json.loads((tmp_path / "out/b/summary.json").read_text()).values()
    assert (summary["programs"], summary["programs_trained_on"]) == (1, 1)


def test_every_unsolvable_program_and_failed_job_is_named(cli, tmp_path):
    (tmp_path / "suite").mkdir()
    for name, source in {"a": "goto(50, 1)", "b": "goto(1, 1)", "c": "goto(1, 50)"}.items():
        (tmp_path / f"suite/{name}.pga").write_text(source)
    code, output = cli("eval", "-m", "program=suite,suite/b.pga", "out=out", "rollouts=0")
    assert code == 1
    assert output.count("can solve this program") == 2
    assert "1 of the sweep's jobs failed" in output
    assert len(list(tmp_path.glob("out/*/summary.json"))) == 1


def test_an_evaluation_resumes_after_its_endpoint_failed(cli, tmp_path, server):
    record = {"program": "achieve(agent[Gold] > 0 or agent[Iron] > 0)", "world": {"map": ["AGI"]}}
    lines = (json.dumps(record | {"id": index}) + "\n" for index in range(20))
    (tmp_path / "suite.jsonl").write_text("".join(lines))
    model = "repair=true", "chooser=llm", f"endpoint={server.url}", "model=tiny"
    command = "eval", "episodes=suite.jsonl", *model, "out=out", "rollouts=0"
    answer = reply(json.dumps({"choice": "mine(Gold)"}))
    server.answers = [answer] * 18 + [(500, "down")] * 4
    code, output = cli(*command)
    assert code == 1
    assert "16 finished episodes" in output
    assert len(lines_of(tmp_path / "out/unfinished/episodes.jsonl")) == 16

    server.answers = [answer] * 2
    assert cli(*command)[0] == 0
    assert not server.answers
    assert [each["outcome"] for each in lines_of(tmp_path / "out/episodes.jsonl")] == [
        "completed"
    ] * 20
    assert not (tmp_path / "out/unfinished").exists()


def test_the_jsonl_of_a_split_is_a_file_of_programs(cli, tmp_path, standard):
    lines = (standard.splits / "valid.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "own.jsonl").write_text("".join(lines[:3]))
    assert cli("check", "own.jsonl")[0] == 0
    assert cli("eval", "program=own.jsonl", "out=out", "rollouts=0")[0] == 0
    assert len(lines_of(tmp_path / "out/episodes.jsonl")) == 30
    assert pga.train(tiny_config("run", programs="own.jsonl")).agent.trained_programs.size == 3


def test_no_program_in_a_directory_is_skipped_silently(cli, tmp_path):
    for name in ("a.pga", "deep/b.PGA", "c.txt", "d.pga.bak"):
        (tmp_path / "suite" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "suite" / name).write_text("goto(1, 1)")
    assert "Leaving out suite/d.pga.bak" in cli("eval", "program=suite", "out=out", "rollouts=0")[1]
    assert len(lines_of(tmp_path / "out/episodes.jsonl")) == 30
    (tmp_path / "suite/e.pgm").write_text("goto(1, 1)")
    code, output = cli("eval", "program=suite")
    assert code == 1
    assert "suite/e.pgm" in output
