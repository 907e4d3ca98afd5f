"""More threads, more processes and other devices."""

import socket

import torch
from support import finish, same_weights, start, status, tiny_config

import pga

WIDE = {
    "ppo.worlds": 2048,
    "ppo.horizon": 2,
    "ppo.minibatch": 4096,
    "precision": "float32",
    "total_steps": 3 * 4096,
}


def test_a_run_on_two_threads_repeats_and_resumes_exactly(tmp_path):
    def run(name, threads=2):
        return pga.train(
            tiny_config(tmp_path / name, **WIDE, threads=threads, checkpoint_every=8192)
        )

    first, second = run("a").run_dir, run("b").run_dir
    assert same_weights(first, second)
    (second / "agent.pt").unlink()
    assert same_weights(first, run("b").run_dir)
    (second / "agent.pt").unlink()
    assert run("b", threads=1).agent.steps == 3 * 4096


RANKS = """
import hashlib, os, sys
import pga.training.run as training
from pga.cli import main

train = training.train

def noted(config):
    trained = train(config)
    (trained.run_dir / f"rank{os.environ['RANK']}").write_text(trained.agent.fingerprint())
    return trained

training.train = noted
sys.exit(main(["train", *sys.argv[1:]]))
"""


def torchrun(script, *overrides):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launcher = "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"
    return start("-m", "torch.distributed.run", *launcher, script, *overrides)


def test_two_ranks_stay_equal_learn_and_resume(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # loopback
    script, directory = tmp_path / "ranks.py", tmp_path / "run"
    script.write_text(RANKS)
    overrides = (
        f"run_dir={directory}",
        "experiment=quick",
        "total_steps=8e5",
        "ppo.worlds=1024",
        "ppo.minibatch=1024",
        "checkpoint_every=7.6e5",
        "validations=1",
        "rollouts=0",
        "device=cpu",
    )
    code, output = finish(torchrun(script, *overrides))
    assert code == 0, output
    weights = status(directory)["fingerprint"]
    assert (directory / "rank0").read_text() == (directory / "rank1").read_text() == weights
    assert status(directory)["completion_rate"] > 0.8
    assert len(list(directory.glob("events*"))) == 1
    first, second = (
        set(rank["tasks"]["streams"].tolist())
        for rank in torch.load(directory / "checkpoint.pt", weights_only=True)["ranks"]
    )
    assert len(first | second) == 2048

    (directory / "agent.pt").unlink()
    code, output = finish(torchrun(script, *overrides))
    assert code == 0, output
    assert status(directory)["fingerprint"] == weights
