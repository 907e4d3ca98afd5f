"""A run is identified by the content of its inputs, and a name may mean only one thing."""

import json
import shutil
import sys

import pytest
import torch
from support import EXAMPLES, ROOT, finish, start, tiny_config, tiny_overrides

import pga
from pga import PgaError

NETWORK = """
from pga.nets import DensePolicy
from own_helper import SCALE

class Network(DensePolicy):
    pass
"""


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_network.py").write_text(NETWORK)
    (tmp_path / "own_helper.py").write_text("SCALE = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield {"policy.network": "own_network.Network"}
    for name in ("own_network", "own_helper"):
        sys.modules.pop(name, None)


def test_an_edit_to_an_imported_module_is_refused_but_a_comment_is_not(tmp_path, own_module):
    config = tiny_config(tmp_path / "run", **own_module)
    pga.train(config)
    (tmp_path / "own_helper.py").write_text("SCALE = 1  # unchanged\n")
    assert pga.train(config).skipped
    (tmp_path / "own_helper.py").write_text("SCALE = 2\n")
    with pytest.raises(PgaError, match="the module own_helper changed"):
        pga.train(config)


def test_validation_programs_count_by_content_and_operational_settings_do_not(tmp_path):
    for name in "ab":
        shutil.copy(EXAMPLES / "patrol.pga", tmp_path / f"{name}.pga")
    pga.train(tiny_config(tmp_path / "run", valid=tmp_path / "a.pga"))
    config = tiny_config(tmp_path / "run", valid=tmp_path / "b.pga", checkpoint_every=7, threads=1)
    assert pga.train(config).skipped
    (tmp_path / "b.pga").write_text("goto(1, 1)\n")
    with pytest.raises(PgaError, match="the validation episodes changed"):
        pga.train(config)


def test_a_sweep_with_another_operational_setting_keeps_its_jobs(cli):
    for interval in (1024, 2048):
        overrides = tiny_overrides(checkpoint_every=interval)
        code, output = cli("train", "-m", "run_dir=sweep", "seed=0,1", *overrides)
    assert code == 0
    assert output.count("skipped") == 2


def test_a_name_with_two_meanings_is_refused_and_the_printed_one_has_one(cli, tmp_path):
    output = cli("train", "run_dir=mining", *tiny_overrides())[1]
    assert "checkpoint=./mining\n" in output
    program = f"program={EXAMPLES / 'patrol.pga'}", "rollouts=0"
    assert "write ./mining or bundled:mining" in cli("eval", "checkpoint=mining", *program)[1]
    assert "for 4,096 steps" in cli("eval", "checkpoint=./mining", *program)[1]
    assert "pretrained/mining.pt" in cli("eval", *program)[1]

    shutil.copytree(EXAMPLES, tmp_path / "train")
    code, output = cli("train", *tiny_overrides(programs="train"))
    assert code == 1
    assert "write ./train or split:train" in output


def test_a_stored_file_imports_only_a_trusted_module(tmp_path, own_module, monkeypatch):
    pga.train(tiny_config(tmp_path / "run", **own_module))
    (tmp_path / "own_helper.py").write_text("SCALE = 1\nopen('imported', 'w').close()\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def run_command(script, *arguments):
        return finish(start(ROOT / script, *arguments, cwd=tmp_path))

    evaluation = "eval.py", "checkpoint=run", f"program={EXAMPLES / 'patrol.pga'}", "rollouts=0"
    assert run_command(*evaluation)[0] == 0  # its own user

    (tmp_path / "imported").unlink()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "other_user"))
    config = (tmp_path / "run/config.yaml").read_text().replace("trust: []", "trust: [own_network]")
    (tmp_path / "run/config.yaml").write_text(config)
    for command in (evaluation, ("train.py", "--config-path", "run")):
        code, output = run_command(*command)
        assert code == 1
        assert "trust='own_network'" in output
    assert not (tmp_path / "imported").exists()
    assert run_command(*evaluation, "trust=own_network")[0] == 0


def test_an_episode_file_cannot_name_a_module(cli, tmp_path):
    record = {"id": "a", "program": "goto(1, 1)", "world": {}, "actions": [], "env": "this:World"}
    (tmp_path / "episodes.jsonl").write_text(json.dumps(record))
    code, output = cli("replay", "episodes.jsonl")
    assert code == 1
    assert "--trust" in output
    assert "this" not in sys.modules


def test_weights_that_are_not_finite_are_neither_saved_nor_loaded(tmp_path, bundled):
    with pytest.raises(PgaError, match="finite"):
        pga.train(tiny_config(tmp_path / "run", **{"ppo.lr": 1e38, "ppo.muon_lr": 1e38}))
    assert not (tmp_path / "run/agent.pt").exists()

    with torch.no_grad():
        next(bundled.policy.parameters()).view(-1)[0] = torch.nan
    bundled.save(tmp_path / "broken.pt")
    with pytest.raises(PgaError, match="not finite"):
        pga.load_agent(tmp_path / "broken.pt")
