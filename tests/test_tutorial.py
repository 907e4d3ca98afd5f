"""Runs the commands and the code of the docs, with shorter runs."""

import re
import runpy
import shlex

from support import ROOT, tiny_config, tiny_overrides

import pga


def read_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_tutorial_ends_in_a_report_of_three_groups(cli, tmp_path, monkeypatch):
    for name in ("programs", "envs"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "my_loss.py").write_text(*read_blocks("tutorial.md", "python"))
    monkeypatch.syspath_prepend(tmp_path)
    shorter = {"train": tiny_overrides(total_steps=512), "eval": ["worlds_per_program=1"]}
    for line in "".join(read_blocks("tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        if program == "pga":
            code, output = cli(*arguments, *shorter.get(arguments[0], []))
            assert code == 0, output
    rows = [line for line in output.splitlines() if "valid-complex completion" in line]
    assert [row.split("|")[1].split(",")[0].strip() for row in rows] == [
        "label=baseline",
        "label=kl",
        "label=kl",
    ]
    assert all(re.search("0: .*1: .*2: ", row) for row in rows)


def test_the_guides_own_learner_trains(tmp_path, monkeypatch):
    (tmp_path / "own_learner.py").write_text(*read_blocks("extending.md", "python"))
    monkeypatch.syspath_prepend(tmp_path)
    config = tiny_config(tmp_path / "run", algorithm="own_learner.Reinforce")
    trained, untrained = pga.train(config).agent, pga.Agent.untrained(config.model_dump())
    assert trained.config["algorithm"]["discount"] == 0.9
    assert (trained.policy.head_shift.weight != untrained.policy.head_shift.weight).any()


def test_the_loop_in_the_python_guide_completes_its_program(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    (source,) = (block for block in read_blocks("python.md", "python") if "executor" in block)
    (tmp_path / "loop.py").write_text(source)
    assert runpy.run_path(str(tmp_path / "loop.py"))["info"]["outcome"] == "completed"
