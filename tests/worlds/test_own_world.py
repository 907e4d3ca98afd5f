"""Every world keeps the contract, and one from outside the package trains and evaluates."""

import json
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import ROOT, events, lines_of

import pga
from pga.testing import WorldContract
from pga.worlds import load_environment

sys.path.insert(0, str(ROOT / "docs/examples"))
import lamps


class TestMining(WorldContract):
    env = "maze"
    programs = valid = str(ROOT / "programs/examples/gather_gold.pga")


class TestMiningInPixels(TestMining):
    env, observation = "standard", "pixels"


class TestBabyAI(WorldContract):
    env = "babyai"


class TestLamps(WorldContract):
    env = "lamps:Lamps"


def forgets_the_robot(self):
    return {"lit": self.lit}


def keeps_the_robot_where_it_was(self, rows, keys, generate=lamps.Houses.generate):
    robot = self.robot.copy()
    generate(self, rows, keys)
    self.robot[:] = robot


def moves_every_robot(self, rows, actions, *rest, step=lamps.Houses.step):
    self.robot[:] = (self.robot + 1) % 5
    return step(self, rows, actions, *rest)


@pytest.mark.parametrize(
    ("method", "fault", "test"),
    [
        ("arrays", forgets_the_robot, "test_training_resumes_from_the_arrays"),
        ("generate", keeps_the_robot_where_it_was, "test_a_world_depends_on_its_key_alone"),
        ("step", moves_every_robot, "test_rows_leave_each_other_alone"),
    ],
)
def test_the_contract_catches_a_faulty_world(monkeypatch, method, fault, test):
    monkeypatch.setattr(lamps.Houses, method, fault)
    with pytest.raises(AssertionError):
        getattr(TestLamps(), test)()


def test_a_world_from_outside_learns_and_is_evaluated_and_replayed(cli, tmp_path):
    settings = "env=lamps:Lamps", "total_steps=1e6", "validations=1", "run_dir=run"
    code, output = cli("train", *settings, "progress=false")
    assert code == 0, output
    assert events(tmp_path / "run").Tags()["images"]

    assert cli("eval", "checkpoint=run", "out=learned")[0] == 0
    assert cli("eval", "env=lamps:Lamps", "policy=random", "out=random")[0] == 0
    learned, random = (
        json.loads((tmp_path / name / "summary.json").read_text())["test"]
        for name in ("learned", "random")
    )
    assert learned["completion_rate"] == 1 > 0.5 > random["completion_rate"]
    assert learned["queries"]["is_lit[room]"]["rate"] == 1
    assert learned["path_ratio"] is None
    assert lines_of(tmp_path / "learned/episodes.jsonl")[0]["env"] == "lamps:Lamps"
    assert "completed in" in cli("replay", "learned")[1]

    result = pga.load_agent(tmp_path / "run").run("switch_on(Study)", {"robot": "Hall", "lit": []})
    assert result.completed


def test_a_count_that_no_program_could_ask_is_refused():
    with pytest.raises(pga.PgaError, match="the count 'fuel' must take"):
        replace(lamps.VOCABULARY, counts={"fuel": []})


def test_gymnasium_takes_any_world():
    for env in ("lamps:Lamps", "babyai"):
        for task in ("Subtask", "Program"):
            made = gymnasium.make(f"pga.gym:{task}-v0", env=env, render_mode="rgb_array").unwrapped
            check_env(made)
            assert made.action_space.n == len(load_environment(env).vocabulary.actions)
            assert np.ptp(made.render()) > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "env=nowhere:World"], "cannot import it"),
        (["train", "env=os:getcwd"], "not a subclass of pga.worlds.Environment"),
        (["train", "env=pga.worlds:Environment"], "abstract"),
        (["train", "env=lamps:Lamps", "observation=pixels"], "unknown observation"),
        (["train", "env=lamps:Lamps", "agent=lstm"], "needs the field 'map'"),
        (["eval", "env=lamps:Lamps", "policy=expert"], "no expert"),
        (["eval", "env=lamps:Lamps"], "another world than 'standard'"),
        (["splits", "--env", "lamps:Lamps"], "no expert"),
    ],
)
def test_what_a_world_cannot_do_is_refused(cli, arguments, cause):
    code, output = cli(*arguments)
    assert code == 1
    assert cause in output
