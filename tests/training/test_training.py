"""Nothing is lost: runs repeat, resume and refuse what would harm them."""

import resource
import shutil
import signal

import pytest
import torch
from support import (
    EXAMPLES,
    ROOT,
    events,
    finish,
    same_weights,
    start,
    status,
    tiny_config,
    tiny_overrides,
    wait_until,
)

import pga
from pga.runs.checkpoints import FORMATS, KIND
from pga.runs.directories import RunDirectory
from pga.training.trainer import Trainer

LONGER = {"total_steps": 512 * 60, "checkpoint_every": 512 * 3, "validations": 6}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return pga.train(tiny_config(tmp_path_factory.mktemp("unbroken"), **LONGER)).run_dir


@pytest.fixture
def unfinished(unbroken, tmp_path):
    directory = shutil.copytree(unbroken, tmp_path / "run")
    (directory / "agent.pt").unlink()
    return directory


def interrupt_after(monkeypatch, steps):
    update = Trainer.update

    def interrupted(self):
        if self.agent.steps == steps:
            signal.raise_signal(signal.SIGINT)
        return update(self)

    monkeypatch.setattr(Trainer, "update", interrupted)


def curve(directory):
    return [(point.step, point.value) for point in events(directory).Scalars("ppo/entropy")]


def test_a_seed_decides_the_weights(tmp_path):
    first, again, other = (
        pga.train(tiny_config(tmp_path / name, seed=seed)).run_dir
        for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_different_seeds_share_no_worlds(tmp_path):
    def worlds(seed):
        config = tiny_config(tmp_path, seed=seed)
        tasks = Trainer(
            config, pga.Agent.untrained(config.model_dump()), [pga.parse("goto(1, 1)")]
        ).tasks[0]
        seen = set()
        for _ in range(20):
            seen |= set(map(bytes, tasks.observe()))
            tasks.restart(tasks.rows)
        return seen

    assert len(worlds(0) | worlds(1) | worlds(2)) == 3 * 20 * 64


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_resumes_to_the_same_weights_and_one_curve(number, unbroken, tmp_path, cli):
    overrides = tiny_overrides(run_dir=tmp_path / "run", **LONGER)
    process = start("train.py", *overrides)
    wait_until((tmp_path / "run/curve.csv").exists, process)
    process.send_signal(number)
    assert finish(process)[0] == -number
    assert status(tmp_path / "run")["state"] == (
        "running" if number == signal.SIGKILL else "interrupted"
    )
    assert cli("train", *overrides)[0] == 0
    assert same_weights(tmp_path / "run", unbroken)
    assert curve(tmp_path / "run") == curve(unbroken)
    assert len((tmp_path / "run/curve.csv").read_text().splitlines()) == 7


def test_ctrl_c_saves_first(cli, tmp_path, monkeypatch):
    interrupt_after(monkeypatch, 1024)
    code, output = cli("train", *tiny_overrides(run_dir="run"))
    assert code == 130
    assert "Saved at step 1,536" in output
    assert torch.load(tmp_path / "run/checkpoint.pt", weights_only=True)["steps"] == 1536
    assert (
        "1,536 steps of 4,096 (unfinished)"
        in cli("eval", "checkpoint=run", f"program={EXAMPLES}")[1]
    )


def test_pre_emption_saves_before_the_schedulers_own_handler_runs(tmp_path, monkeypatch):
    saved, update = [], Trainer.update
    before = signal.signal(signal.SIGUSR2, lambda *_: saved.append(pga.load_agent(tmp_path).steps))
    monkeypatch.setattr(
        Trainer, "update", lambda self: signal.raise_signal(signal.SIGUSR2) or update(self)
    )
    try:
        pga.train(tiny_config(tmp_path, total_steps=1024, checkpoint_every=10**9))
    finally:
        signal.signal(signal.SIGUSR2, before)
    assert saved == [512, 1024]


def test_a_finished_run_is_not_trained_again(unbroken):
    written = (unbroken / "agent.pt").stat().st_mtime_ns
    assert pga.train(tiny_config(unbroken, threads=2, **LONGER)).skipped
    assert (unbroken / "agent.pt").stat().st_mtime_ns == written


def refused(cli, directory, **changes):
    files = {file: file.read_bytes() for file in directory.glob("[!.]*")}
    code, output = cli("train", *tiny_overrides(run_dir=directory, **LONGER | changes))
    assert code == 1
    assert files == {file: file.read_bytes() for file in directory.glob("[!.]*")}
    return output


def test_a_changed_config_is_refused(cli, unfinished):
    assert "ppo.gamma was" in refused(cli, unfinished, **{"ppo.gamma": 0.5})


def test_changed_programs_are_refused(cli, tmp_path):
    (tmp_path / "own.pga").write_text("mine(Gold)")
    pga.train(tiny_config(tmp_path / "run", programs="own.pga", **LONGER))
    (tmp_path / "own.pga").write_text("mine(Iron)")
    assert "the training programs changed" in refused(cli, tmp_path / "run", programs="own.pga")


def test_a_second_process_is_refused(cli, unfinished):
    with RunDirectory(unfinished).locked():
        assert "in use by another" in refused(cli, unfinished)


def test_somebody_elses_directory_is_refused(cli, tmp_path):
    (tmp_path / "config.yaml").write_text("mine: true")
    assert "would replace its config.yaml" in refused(cli, tmp_path)


@pytest.mark.parametrize("damage", ["flipped bit", "cut short"])
def test_a_damaged_checkpoint_is_refused(cli, unfinished, damage):
    data = bytearray((unfinished / "checkpoint.pt").read_bytes())
    weights = torch.load(unfinished / "checkpoint.pt", weights_only=True)["perception"][
        "scales.weight"
    ]
    data[data.index(weights.numpy().tobytes())] ^= 1
    (unfinished / "checkpoint.pt").write_bytes(data if damage == "flipped bit" else data[:5000])
    assert "checkpoint.pt: the file is damaged" in refused(cli, unfinished)


def test_a_full_disk_leaves_the_last_checkpoint(cli, tmp_path, monkeypatch):
    interrupt_after(monkeypatch, 1024)
    cli("train", *tiny_overrides(run_dir="run"))
    good = (tmp_path / "run/checkpoint.pt").read_bytes()
    limit = len(good) // 2
    process = start(
        "train.py",
        *tiny_overrides(run_dir=tmp_path / "run"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    code, output = finish(process)
    assert code == 1
    assert "cannot write" in output
    assert "Traceback" not in output
    assert (tmp_path / "run/checkpoint.pt").read_bytes() == good
    assert not list(tmp_path.rglob("*.partial"))


def test_a_loss_that_is_not_finite_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    update = Trainer.update

    def poisoned(self):
        if self.agent.steps == 1536:
            next(self.agent.policy.parameters()).data.fill_(torch.nan)
        return update(self)

    monkeypatch.setattr(Trainer, "update", poisoned)
    with pytest.raises(pga.PgaError, match="stopped being finite after step 1,536"):
        pga.train(tiny_config(tmp_path))
    assert status(tmp_path)["state"] == "failed"
    assert pga.load_agent(tmp_path).steps == 1024


def test_init_from_starts_from_a_trained_agent_and_its_network(tmp_path, unbroken):
    gentle = {"ppo.lr": 1e-6, "ppo.muon_lr": 1e-6, "perception.steps": 0}
    config = tiny_config(tmp_path / "a", **gentle).model_dump() | {"policy": {}}
    assert (
        pga.train(pga.TrainConfig(**config | {"init_from": "mining"})).valid["completion_rate"] == 1
    )
    narrow = pga.train(
        pga.TrainConfig(**config | {"init_from": unbroken, "run_dir": tmp_path / "b"})
    )
    assert narrow.agent.config["policy"]["width"] == 32
    with pytest.raises(pga.PgaError, match="do not fit this network"):
        pga.train(tiny_config(tmp_path / "c", init_from="mining"))


@pytest.mark.parametrize("name", ["large", "maze"])
def test_the_other_presets_train_and_evaluate(cli, name):
    assert cli("train", *tiny_overrides(run_dir="run", env=name))[0] == 0
    code, output = cli("eval", "checkpoint=run", f"program={EXAMPLES}", "rollouts=0")
    assert code == 0
    assert f"env: {name}" in output


def test_a_network_from_outside_the_package_plugs_in(cli, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    assert (
        cli(
            "train", *tiny_overrides(run_dir="run", **{"policy.network": "own_network.ConvPolicy"})
        )[0]
        == 0
    )
    assert type(pga.load_agent("run").policy).__name__ == "ConvPolicy"


def test_a_checkpoint_cannot_name_just_anything_to_call(tmp_path, unbroken):
    content = torch.load(unbroken / "agent.pt", weights_only=True)
    content["config"]["policy"] = {"network": "builtins.print"}
    torch.save(content, tmp_path / "odd.pt")
    with pytest.raises(pga.PgaError, match="not a subclass"):
        pga.load_agent(tmp_path / "odd.pt")
    torch.save(content | {"format": 99}, tmp_path / "newer.pt")
    with pytest.raises(pga.PgaError, match="needs a newer release"):
        pga.load_agent(tmp_path / "newer.pt")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ppo.lrr=1", "unknown setting 'ppo.lrr'; did you mean 'ppo.lr'?"),
        ("+ppo.lrr=1", "unknown setting 'ppo.lrr'"),
        ("ppo.lr=-1", "ppo.lr=-1: the value should be greater than 0"),
        ("ppo.lr=nan", "finite"),
        ("total_steps=1.5", "total_steps=1.5"),
        ("ppo.minibatch=1000", "must divide"),
        ("env=mase", "did you mean 'maze'?"),
        ("policy.widht=8", "did you mean 'policy.width'?"),
        ("policy.width=many", "expected a value of type int"),
        ("policy.width=7", "a multiple of 8"),
        ("policy.network=no.such.Thing", "cannot import"),
        ("device=cuda:99", "CUDA GPUs"),
        ("programs=nowhere", "no such file or directory"),
        ("seed", "key=value"),
        ("seed=0,1", "--multirun"),
        ("experiment=nope", "quick"),
    ],
)
def test_a_bad_override_gets_a_short_message_and_writes_nothing(cli, tmp_path, override, message):
    code, output = cli("train", override)
    assert code == 1
    assert message in output
    assert len(output.splitlines()) < 12
    assert not list(tmp_path.iterdir())


def test_runs_started_together_get_their_own_folders_and_print_what_comes_next(cli, tmp_path):
    outputs = [cli("train", *tiny_overrides(total_steps="1e3"))[1] for _ in range(2)]
    for directory, output in zip(
        sorted(tmp_path.glob("runs/*"), key=lambda each: each.stat().st_mtime), outputs, strict=True
    ):
        assert f"checkpoint=runs/{directory.name}" in output
        assert f"tensorboard --logdir runs/{directory.name}" in output


def test_tensorboard_gets_curves_rollouts_and_hparams_in_one_run(tmp_path):
    pga.train(tiny_config(tmp_path, rollouts=1, valid=str(EXAMPLES / "gather_gold.pga")))
    writer = events(tmp_path)
    expected = {
        "ppo/approx_kl",
        "ppo/clip_fraction",
        "ppo/explained_variance",
        "train_subtasks/goto",
        "perception/loss",
        "valid_queries/is_there[item]",
    }
    assert expected <= set(writer.Tags()["scalars"])
    assert [point.step for point in writer.Scalars("valid/completion")] == [2048, 4096]
    assert writer.Images("valid_rollouts/1")[0].encoded_image_string.startswith(b"GIF89a")
    assert "_hparams_/session_start_info" in writer.PluginTagToContent("hparams")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


@pytest.mark.parametrize("number", range(1, FORMATS[KIND] + 1))
def test_a_run_directory_of_any_format_still_loads_resumes_and_reports(cli, tmp_path, number):
    shutil.copytree(ROOT / f"tests/data/format-{number}", tmp_path / "run")
    assert pga.load_agent("run").steps == 512
    trained = pga.train(pga.TrainConfig(**RunDirectory("run").read_config()))
    assert (trained.agent.steps, trained.skipped) == (1024, False)
    assert cli("report", "run")[0] == 0


def test_the_command_that_began_a_run_under_former_defaults_resumes_it(cli, tmp_path):
    shutil.copytree(ROOT / "tests/data/format-3", tmp_path / "run")
    command = (
        "train run_dir=run observation=pixels programs=run/one.pga valid=run/one.pga rollouts=0 "
        "total_steps=1024 ppo.worlds=16 ppo.horizon=32 ppo.minibatch=256 policy.width=8 "
        "policy.radius=1 policy.planes=2 perception.width=4 perception.steps=25 perception.batch=2"
    )
    assert "Finished: run" in cli(*command.split())[1]
    assert pga.load_agent("run").config["ppo"]["gae_lambda"] == 0.95
    assert "Already finished" in cli(*command.split())[1]
    assert "gae_lambda was 0.95" in cli(*command.split(), "ppo.gae_lambda=0.8")[1]


def test_a_run_stops_at_once_while_perception_is_training(tmp_path):
    settings = tiny_overrides(run_dir=tmp_path, **{"perception.steps": 10**9})
    process = start("train.py", *settings)
    wait_until(
        lambda: any(file.stat().st_size > 5000 for file in tmp_path.glob("events*")), process
    )
    process.terminate()
    assert "Stopped at step 0" in finish(process)[1]
    assert status(tmp_path)["state"] == "interrupted"
    assert not RunDirectory(tmp_path).latest_save()
