import hashlib
import json
import re
from statistics import fmean

import numpy as np
import pytest
from support import EXAMPLES

import pga
from pga.evaluation import splits
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import generate_episodes, list_split_files, load_programs, load_split
from pga.execution.judge import Judge
from pga.execution.references import Expert, Oracle
from pga.execution.solvable import check_solvable
from pga.lang.interpreter import BytecodeTable
from pga.lang.lines import count_tokens
from pga.worlds import load_environment

SIZES = {"train": 4000} | {
    f"{use}{kind}": count
    for use in ("valid", "test")
    for kind, count in {"": 500, "-complex": 500, "-short": 500, "-long": 200}.items()
}


@pytest.mark.parametrize("name", ["standard", "large", "maze", "open-24", "open-32"])
def test_the_splits_meet_their_specification(name):
    environment = load_environment(name)
    names = list_split_files(environment).keys() - {"valid-repair", "test-repair"}
    programs = {split: load_split(environment, split) for split in names}
    sizes = {
        split: size for split, size in SIZES.items() if "long" not in split or "open" not in name
    }
    assert {split: len(each) for split, each in programs.items()} == sizes
    distinct = {program.canonical for each in programs.values() for program in each}
    assert len(distinct) == sum(sizes.values())
    assert any(f"goto({environment.extent}, " in program.source for program in programs["test"])
    for program in programs["train"] + programs["valid"] + programs["test"]:
        assert (
            1
            <= sum(word.startswith(("if", "while", "repeat")) for word in program.source.split())
            <= 5
        )

    for program in programs["valid-short"] + programs["test-short"]:
        words = re.findall(r"\w+", program.source)
        assert 1 <= sum(word in environment.vocabulary.subtasks for word in words) <= 2
        assert [word for word in words if word in ("if", "elif", "while", "repeat")] in ([], ["if"])

    plain, hard = (
        splits.measure_suite(environment, generate_episodes(environment, programs[split], 2))
        for split in ("test", "test-complex")
    )
    assert plain["subtasks run"] >= 5
    assert hard["subtasks run"] >= 12
    assert hard["tokens"] >= 2 * plain["tokens"]
    assert hard["branches"] > plain["branches"]


@pytest.mark.parametrize("name", ["standard", "large", "maze"])
@pytest.mark.parametrize("split", ["valid-long", "test-long"])
def test_every_long_episode_meets_its_specification(standard, name, split):
    environment = load_environment(name)
    programs = load_split(environment, split)
    usual = fmean(count_tokens(program.source) for program in load_split(standard, "test"))
    for program in programs:
        assert count_tokens(program.source) >= 10 * usual
        assert len(program.tree.procedures) >= 4
        assert {"and", "or"} & set(program.source.split())
    results = run_suite(
        environment, generate_episodes(environment, programs[::5]), Expert(), Oracle()
    ).results
    assert min(result.subtasks for result in results) >= 100


def test_the_sampler_rebuilds_the_frozen_splits(standard, cli, tmp_path, monkeypatch):
    # Short programs repeat, so what is left for test-short depends on all of valid-short.
    counts = dict.fromkeys(SIZES, 20) | {"valid-short": 500, "valid-long": 3, "test-long": 3}
    monkeypatch.setattr(
        splits, "SIZES", {name: (counts[name], size) for name, (_, size) in splits.SIZES.items()}
    )
    code, output = cli("splits", "--rebuild", "rebuilt")
    assert code == 0
    assert "conditions seen both ways" in output
    for split in SIZES:
        frozen = list_split_files(standard)[split]
        rebuilt = (tmp_path / "rebuilt" / f"{split}.jsonl").read_text().splitlines()
        assert rebuilt == frozen.read_text().splitlines()[: counts[split]]


def test_the_worlds_of_a_split_are_frozen(episodes):
    """Published figures stop being comparable if this changes."""
    text = json.dumps([[episode.id, episode.program.source, episode.world] for episode in episodes])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "bf672c9f63df0ed1"


def test_a_program_gets_the_same_worlds_alone_as_in_a_suite(standard, episodes):
    alone = generate_episodes(standard, [pga.parse(episodes[40].program.source.lower())], 2)
    assert [episode.world for episode in alone] == [episode.world for episode in episodes[40:42]]


def test_generated_episodes_need_an_action_and_never_aim_at_the_river(standard, episodes):
    for result in run_suite(standard, episodes, Expert(), Oracle()).results:
        assert result.actions
        for subtask in result.issued:
            if subtask.startswith(("goto", "place")):
                x, y = map(int, subtask[:-1].partition("(")[2].split(", ")[-2:])
                assert result.episode.world["map"][y - 1][x - 1] != "~"


def test_standing_by_luck_on_a_new_bridge_makes_no_fair_test(standard):
    worlds, row = (
        standard.load([standard.read_layout({"map": ["A.", "~~"], "inventory": {"Wood": 2}})]),
        np.array([0]),
    )
    # The second bridge is as near from (2, 1) as from the first one, where the search ends.
    judge = Judge(worlds, BytecodeTable.of([pga.parse("repeat(2): build_bridge()\ngoto(1, 2)")]))
    judge.start(row, row)
    assert not check_solvable(judge, row)[0]
    assert judge.scores.distance[0] == 0


def test_every_example_is_solvable(standard):
    episodes = generate_episodes(standard, load_programs(standard, str(EXAMPLES)))
    assert run_suite(standard, episodes, Expert(), Oracle()).summary["outcomes"]["completed"] == 100


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("goto(9, 9)", "line 1: goto(9, 9) is blocked: the cell is off the map"),
        ("repeat(9): mine(Gold)", "mine(Gold) is blocked: there is none on the map"),
        ("if is_there[Wall]: mine(Gold)", "without needing any action"),
        ("while env[Flat] > 0: goto(1, 1)", "more than 10,000 subtasks"),
    ],
)
def test_an_unsolvable_program_is_explained(standard, source, cause):
    with pytest.raises(pga.PgaError, match="can solve this program") as caught:
        generate_episodes(standard, [pga.parse("mine(Gold)"), pga.parse(source, "mine.pga")])
    assert str(caught.value).startswith("mine.pga")
    assert cause in str(caught.value)
