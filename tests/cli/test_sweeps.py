import csv
import json
import os
import re
import shutil
import signal

import pytest
import yaml
from PIL import Image
from support import EXAMPLES, finish, start, status, tiny_overrides, wait_until

from pga.reports.groups import Estimate
from pga.runs.directories import find_runs
from pga.runs.sweeps import acquire_slot, count_available_cores, format_job_name


def sweep(directory, *extra, **changes):
    return ["-m", *tiny_overrides(run_dir=directory, **changes), *extra]


def by_setting(directory):
    configs = {run.path: run.read_config() for run in find_runs(directory)}
    return {(config["ppo"]["lr"], config["seed"]): path for path, config in configs.items()}


def test_a_failing_job_stops_no_other_and_a_repeat_does_only_what_is_left(cli, tmp_path):
    command = ["train", *sweep("s", seed="0,1", **{"ppo.lr": "-1,0.01"})]
    code, output = cli(*command)
    jobs = by_setting(tmp_path / "s")
    assert code == 1
    assert "2 of the sweep's jobs failed" in output
    assert {key: status(path)["state"] for key, path in jobs.items()} == {
        (-1, 0): "failed",
        (-1, 1): "failed",
        (0.01, 0): "finished",
        (0.01, 1): "finished",
    }
    assert "greater than 0" in (jobs[-1, 0] / "traceback.txt").read_text()

    weights = status(jobs[0.01, 1])["fingerprint"]
    (jobs[0.01, 1] / "agent.pt").unlink()
    assert cli(*command)[1].count("skipped") == 1
    assert status(jobs[0.01, 1])["fingerprint"] == weights


@pytest.mark.parametrize("launcher", ["parallel", "submitit_local"])
def test_parallel_launchers_share_the_cores_and_survive_a_bad_program(launcher, tmp_path):
    (tmp_path / "bad.pga").write_text("mine(")
    programs = f"{EXAMPLES},{tmp_path / 'bad.pga'}"
    code, output = finish(
        start("train.py", *sweep(tmp_path / "s", f"hydra/launcher={launcher}", programs=programs))
    )
    runs = {run.read_status()["state"]: run for run in find_runs(tmp_path / "s")}
    assert code == 1, output
    assert "bad.pga:1:6" in runs["failed"].traceback.read_text()
    assert runs["finished"].read_config()["threads"] == max(1, count_available_cores() // 2)


def test_stopping_a_parallel_sweep_saves_its_running_jobs(tmp_path):
    arguments = sweep(
        tmp_path,
        "hydra/launcher=parallel",
        "hydra.launcher.n_jobs=2",
        seed="0,1",
        total_steps=10**9,
        checkpoint_every=10**9,
        **{"perception.steps": 0},
    )
    process = start("train.py", *arguments, start_new_session=True)
    try:
        wait_until(
            lambda: sum(file.stat().st_size > 1250 for file in tmp_path.glob("*/events*")) == 2,
            process,
        )
        process.terminate()
        assert finish(process)[0] == 130
    finally:
        if process.returncode != 130:
            os.killpg(process.pid, signal.SIGKILL)
    assert [run.checkpoint.exists() for run in find_runs(tmp_path)] == [True, True]


def test_the_slurm_config_composes(cli):
    launcher = yaml.safe_load(
        cli("train", "hydra/launcher=slurm", "--cfg", "hydra", "-p", "hydra.launcher")[1]
    )
    assert launcher["_target_"].endswith("SlurmLauncher")
    assert launcher["gpus_per_node"] == 1


def test_optuna_maximises_valid_completion_and_can_keep_its_study(tmp_path):
    extra = (
        "experiment=tune",
        "hydra.sweeper.n_trials=3",
        f"hydra.sweeper.storage=sqlite:///{tmp_path}/study.db",
    )
    code, output = finish(start("train.py", *sweep(tmp_path / "s", *extra)))
    assert code == 0, output
    scores = [run.read_status()["completion_rate"] for run in find_runs(tmp_path / "s")]
    assert len(scores) == 3
    assert yaml.safe_load((tmp_path / "s/optimization_results.yaml").read_text())[
        "best_value"
    ] == max(scores)


def test_running_jobs_hold_different_slots(tmp_path):
    with acquire_slot(tmp_path) as first, acquire_slot(tmp_path) as second:
        assert (first, second) == (0, 1)
    with acquire_slot(tmp_path) as again:
        assert again == 0


def test_a_job_is_named_by_its_settings_alone():
    assert format_job_name(["seed=1", "++policy.width=8", "run_dir=x"]) == "policy.width=8,seed=1"
    names = {
        format_job_name([f"programs={path}"]) for path in ("../a/b", "../a_b", "x" * 300, "x" * 301)
    }
    assert len(names) == 4
    assert all("/" not in name and len(name) < 120 for name in names)


def test_the_t_interval_matches_the_tables():
    assert Estimate.of([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-4)
    assert Estimate.of([1]) == (1, None)


def test_a_sweep_is_evaluated_and_reported_with_its_gaps_named(cli, tmp_path):
    cli("train", *sweep("s", seed="0,1,2", **{"ppo.lr": "0.01,0.02"}))
    jobs = by_setting(tmp_path / "s")
    shutil.rmtree(jobs[0.02, 1])
    (jobs[0.02, 2] / "agent.pt").unlink()
    (jobs[0.02, 2] / "status.json").write_text('{"state": "failed"}')
    code, output = cli("eval", "checkpoint=s", f"program={EXAMPLES}", "rollouts=0")
    assert (code, output.count("Loaded"), output.count("Skipping")) == (0, 4, 1)
    cli(
        "eval",
        "checkpoint=s",
        f"program={EXAMPLES}",
        "rollouts=0",
        "policy=expert",
        "perception=learned",
    )

    assert cli("report", "s")[0] == 0
    with (tmp_path / "s/report/report.csv").open() as file:
        rows = {(row["runs"], row["measure"]): row for row in csv.DictReader(file)}
    summaries = (
        json.loads(path.read_text())["examples"]
        for path in tmp_path.glob("s/eval/*/*/summary.json")
    )
    scores = [
        each["completion_rate"]
        for each in summaries
        if each["policy"] == "learned" and each["agent"]["config"]["ppo"]["lr"] == 0.01
    ]
    assert len(scores) == 3
    assert float(rows["ppo.lr=0.01", "examples completion"]["mean"]) == pytest.approx(
        sum(scores) / 3
    )
    assert ("ppo.lr=0.01", "examples (policy=expert) completion") in rows
    assert rows["ppo.lr=0.02", "valid completion"]["gaps"] == "seed 1 missing, seed 2 failed"
    assert "Never started" in (tmp_path / "s/report/report.md").read_text()
    assert Image.open(tmp_path / "s/report/curves.png").width > 500


def test_different_suites_with_one_name_are_not_merged(cli, tmp_path):
    for name, source in (("a", "mine(Gold)"), ("b", "mine(Iron)")):
        (tmp_path / f"{name}").mkdir()
        (tmp_path / name / "x.pga").write_text(source)
        cli("eval", f"program={name}/x.pga", f"out=results/{name}", "rollouts=0")
    assert (
        len(re.findall(r"x\.pga #\w+ \(.*episodes\) completion", cli("report", "results")[1])) == 2
    )


def test_a_users_text_stays_text_in_every_table(cli, tmp_path):
    name = r"=1+1|<b>$\x{a}_%&.pga"
    (tmp_path / name).write_text("mine(Gold)")
    cli("train", *tiny_overrides(run_dir="a", programs=name))
    cli("train", *tiny_overrides(run_dir="b"))
    cli("eval", "checkpoint=a", f"program={name}", "rollouts=0")
    assert cli("report", "a", "b", "--out", "r")[0] == 0
    assert r"=1+1\|&lt;b>\$\\x{a}\_%&amp;.pga" in (tmp_path / "r/report.md").read_text()
    assert r"\$\textbackslash{}x\{a\}\_\%\&.pga" in (tmp_path / "r/report.tex").read_text()
    assert f",'{name} completion," in (tmp_path / "r/report.csv").read_text()
