import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, same_weights, start, tiny_overrides


def run_until_exit(cli, capsys, *arguments):
    try:
        return cli(*arguments)
    except SystemExit as stop:
        return stop.code, "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("arguments", "expected_code", "expected_text"),
    [
        ("seed=3 --cfg job env=maze", 0, "seed: 3\nenv: maze"),
        ("--cfg job --package ppo --resolve ppo.lr=${seed}", 0, "lr: 0\n"),
        ("experiment=quick --info defaults", 0, "experiment/quick"),
        ("--hydra-help", 0, "--config-path"),
        ("--help --resolve", 0, "Trains an agent"),
        ("--version", 0, "Hydra"),
        ("--resolve", 1, "only be used in conjunction with --cfg"),
        ("-m --cfg job", 1, "Only one of"),
        ("--cfg job --package nothing", 1, "nothing"),
        ("--config-path nowhere", 1, "no such directory"),
        ("--config-name nothing", 1, "Cannot find primary config"),
        ("--experimental-rerun nothing.pickle", 1, "nothing.pickle"),
        ("-sc", 1, "install"),
        ("seed=???", 1, "seed has no value"),
        ("seed=${nothing}", 1, "'nothing' not found"),
        ("-m ~run_dir", 1, "run_dir"),
    ],
)
def test_each_flag_works_or_gives_a_message(cli, capsys, arguments, expected_code, expected_text):
    code, output = run_until_exit(cli, capsys, "train", *arguments.split())
    assert code == expected_code
    assert expected_text in output


def test_a_run_starts_from_the_config_of_another(cli, tmp_path):
    cli("train", "run_dir=first", *tiny_overrides())
    assert (
        cli("train", "--config-path", "first", "--config-name", "config", "run_dir=second")[0] == 0
    )
    assert same_weights(tmp_path / "first", tmp_path / "second")
    assert cli("train", "-cd", "first", "-cn", "config", "-m", "seed=0,1", "run_dir=sweep")[0] == 0
    assert same_weights(tmp_path / "first", tmp_path / "sweep/seed=0")
    assert "Finished: runs/" in cli("train", "-cp", "first", "seed=2")[1]
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize("header", ["", "defaults: [train, _self_]\n"])
def test_a_users_config_has_the_defaults_under_it(cli, tmp_path, header):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/own.yaml").write_text(f"{header}ppo: {{lr: 0.5}}\n")
    config = yaml.safe_load(cli("train", "-cp", "conf", "-cn", "own", "--cfg", "job", "seed=4")[1])
    assert (config["ppo"]["lr"], config["ppo"]["clip"], config["seed"]) == (0.5, 0.2, 4)


@pytest.mark.parametrize(
    ("install", "line", "expected"),
    [
        ("pga train", "pga train ppo.hor", "ppo.horizon="),
        ("pga train", "pga eval gree", "greedy="),
        ("pga train", "pga repl", "replay"),
        ("python train.py", "python train.py experiment=qu", "experiment=quick"),
    ],
)
def test_bash_completes_settings(install, line, expected):
    script = (
        f'eval "$({install} -sc install=bash)"; COMP_LINE="{line}"; '
        f'COMP_CWORD={line.count(" ")}; hydra_bash_completion; echo "${{COMPREPLY[@]}}"'
    )
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-c", script],
        cwd=ROOT,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.split() == [expected]


@pytest.mark.parametrize(
    "arguments", ["--help", "train --cfg job", "eval policy=expert split=valid"]
)
def test_a_closed_pipe_prints_nothing(tmp_path, arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = start(
        "-m", "pga", *arguments.split(), stdout=write_end, stderr=subprocess.PIPE, cwd=tmp_path
    )
    os.close(write_end)
    assert process.communicate()[1] == ""
    assert process.returncode in (0, 141)


def test_a_job_that_the_cluster_refuses_gives_a_message(cli, tmp_path, monkeypatch):
    for name in ("srun", "sbatch"):
        (tmp_path / name).write_text(
            "#!/bin/sh\necho 'sbatch: error: invalid partition' >&2\nexit 1\n"
        )
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    code, output = cli("train", "-m", "hydra/launcher=submitit_slurm", "run_dir=sweep")
    assert code == 1
    assert "submitit: sbatch: error: invalid partition" in output
