import io
import json

import pytest
from PIL import Image
from scipy.stats import binomtest
from support import EXAMPLES, MAPS, WORLD, Always, events, lines_of, play
from tensorboard.plugin_util import markdown_to_safe_html

import pga
from pga.evaluation.episode_files import read_episodes, read_world, write_results
from pga.evaluation.intervals import compute_interval

CLEAN = 'map:\n  - "..M~.A"\n  - "G.W~.."\ninventory: {Wood: 3}\nitems: [[Gold, 1, 2, 4]]\n'


def episode(id="a", program="mine(Gold)", **world):
    return json.dumps({"id": id, "program": program, "world": WORLD | world}) + "\n"


def test_an_evaluation_writes_results_that_are_an_episode_file(cli, tmp_path):
    code, output = cli("eval", "split=valid", "out=first")
    assert code == 0
    for part in (
        "mining.pt",
        "95% interval",
        "path ratio",
        "timeout",
        "build_bridge",
        "env[terrain]",
        "sampled",
    ):
        assert part in output
    assert [path.name for path in tmp_path.iterdir()] == ["first"]
    results, summary = (
        lines_of(tmp_path / "first/episodes.jsonl"),
        json.loads((tmp_path / "first/summary.json").read_text())["valid"],
    )
    assert summary["episodes"] == len(results) == 5000
    assert (
        summary["completion_rate"] == sum(line["outcome"] == "completed" for line in results) / 5000
    )

    assert (
        cli("eval", "episodes=first/episodes.jsonl", "out=second", "batch_size=700", "rollouts=0")[
            0
        ]
        == 0
    )
    assert (
        sum(
            one != other
            for one, other in zip(
                results, lines_of(tmp_path / "second/episodes.jsonl"), strict=True
            )
        )
        <= 2
    )
    assert "would overwrite" in cli("eval", "episodes=first/episodes.jsonl", "out=first")[1]


def test_failures_exit_zero_and_are_animated_first(cli, tmp_path):
    odd = "``` <script>alert(1)</script> \ud800"
    (tmp_path / "e.jsonl").write_text(
        episode() + episode(odd, "goto(1, 2)\n# ```\n# <b>bold</b>\nsell(Gold)")
    )
    assert cli("eval", "episodes=e.jsonl", "policy=expert", "out=o")[0] == 0
    assert [line["id"] for line in lines_of(tmp_path / "o/episodes.jsonl")] == ["a", odd]
    writer = events(tmp_path / "o")
    gif = Image.open(io.BytesIO(writer.Images("e.jsonl_rollouts/1")[0].encoded_image_string))
    assert gif.n_frames == 2
    html = markdown_to_safe_html(
        writer.Tensors("e.jsonl_rollouts/1/text")[0].tensor_proto.string_val[0]
    )
    assert "blocked" in html
    assert "&lt;b&gt;bold" in html
    assert "&lt;script&gt;" in html


@pytest.mark.parametrize(
    "name", ["my runs (1)", "é=ü,[x]", "it's ~here", "2024", "~draft", "back\\"]
)
def test_paths_work_as_typed(cli, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / name).mkdir()
    (tmp_path / name / "p.pga").write_text("mine(Gold)")
    (tmp_path / name / "w.yaml").write_text("map: [A.G]")
    code, output = cli(
        "eval", f"program={name}/p.pga", f"world=~/{name}/w.yaml", f"out={name}", "policy=expert"
    )
    assert code == 0, output
    assert lines_of(tmp_path / name / "episodes.jsonl")[0]["actions"] == [
        "right",
        "right",
        "mine_gold",
    ]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["split=tset"], "did you mean 'test'?"),
        (["checkpoint=minig"], "did you mean 'mining'?"),
        ([f"checkpoint={MAPS / 'river.yaml'}"], "is not a checkpoint"),
        (["policy=best"], "'learned', 'expert' or 'random'"),
        (["split=test", "level=x"], "only one of"),
        (["world=w.yaml"], "needs a program="),
        (["episodes=absent.jsonl"], "absent.jsonl: No such file"),
        (["env=maze", f"program={EXAMPLES}"], "sees at most 8 x 8"),
        ([f"program={EXAMPLES}", f"world={MAPS / 'ruins.yaml'}"], "ruins.yaml: the map is 10 x 8"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(cli, tmp_path, overrides, message):
    code, output = cli("eval", *overrides)
    assert code == 1
    assert message in output
    assert not list(tmp_path.iterdir())


def test_the_largest_map_runs_with_learned_perception(cli, tmp_path):
    rows = ["A" + "." * 63, *["." * 64] * 62, "." * 63 + "G"]
    (tmp_path / "e.jsonl").write_text(
        episode(program="if env[Flat] == 4096: mine(Gold)", map=rows) + episode("small")
    )
    assert (
        cli(
            "eval", "episodes=e.jsonl", "policy=expert", "perception=learned", "out=o", "rollouts=0"
        )[0]
        == 0
    )
    assert [len(line["actions"]) for line in lines_of(tmp_path / "o/episodes.jsonl")] == [127, 3]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace("Wood", "wood").replace("Gold", "GOLD"),
        CLEAN.replace('"', "").replace("  -", "\t-"),
        CLEAN.replace("3}", "3.0, Iron: 0}  # pockets"),
        CLEAN.replace("map:", "map: |").replace('- "', "").replace('"', ""),
        '{"map": ["..M~.A", "G.W~.."], "inventory": {"Wood": 3}, "items": [["Gold", 1, 2, 4]]}',
    ],
)
def test_a_world_as_people_save_it_reads_like_the_clean_one(standard, tmp_path, text):
    (tmp_path / "clean.yaml").write_text(CLEAN)
    (tmp_path / "saved.yaml").write_bytes(text.encode())
    assert read_world(standard, tmp_path / "saved.yaml") == read_world(
        standard, tmp_path / "clean.yaml"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("inventory", "inventroy", ":4: unknown key 'inventroy'; did you mean 'inventory'?"),
        ("G.W~..", "G.W~.", ":3: row 2 of the map has 5 cells, but row 1 has 6"),
        ("G.W", "A.W", ":3: row 2 of the map has a second agent"),
        (".A", "..", ":1: the map has no agent"),
        ("G.W", "G.X", ":3: row 2 of the map has 'X'"),
        ('"G.W~.."', "#.W~..", ":3: row 2 of the map is not text; in YAML, put quotes"),
        ("3}", "-3}", ":4: the count of Wood must be a whole number and not negative"),
        ("3}", "2.5}", ":4: the count of Wood must be a whole number"),
        ("3}", "3, wood: 1}", ":4: the inventory lists Wood twice"),
        ("items", "inventory", ":5: the key 'inventory' appears twice"),
        ("Wood", "Wod", ":4: unknown item 'Wod'; did you mean 'Wood'?"),
        ("1, 2, 4", "4, 2, 4", ":5: Gold at (4, 2) lies on a cell that is not walkable"),
        ("1, 2, 4", "0, 2, 4", ":5: Gold at (0, 2) is off the 6 x 2 map"),
        ("1, 2, 4", "1, 2, 9999", ":5: 10,000 Gold in all is more than the limit"),
        ("..M~.A", "A" + "." * 64, ":2: the map is 65 x 2, larger than the limit of 64 x 64"),
        ("3}", "3", "this is not valid YAML"),
        (CLEAN, "", ":1: a world is a mapping"),
        (CLEAN, "&a [*a]", "this is not a world"),
        (CLEAN, "#" * 1_000_001, "larger than the limit"),
    ],
    ids=range(19),
)
def test_a_faulty_world_is_named_with_its_line(standard, tmp_path, old, new, message):
    (tmp_path / "w.yaml").write_text(CLEAN.replace(old, new))
    with pytest.raises(pga.PgaError, match=r"w\.yaml") as caught:
        read_world(standard, tmp_path / "w.yaml")
    assert message in str(caught.value)


def test_an_episode_file_may_have_marks_blank_lines_and_other_keys(standard, tmp_path):
    text = (
        "\ufeff"
        + episode("a\u2028b")
        + "\n  \n"
        + episode(7, inventory={"iron": 1.0}).replace(
            '"id"', '"note": 1, "note": {"a": 1, "a": 2}, "id"'
        )
    )
    (tmp_path / "e.jsonl").write_bytes(
        text.replace("\n", "\r\n").replace("\\u2028", "\u2028").encode()
    )
    first, second = read_episodes(standard, tmp_path / "e.jsonl")
    assert (first.id, second.id, first.world) == ("a\u2028b", "7", second.world)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (episode(), "the id 'a' is already used on line 1"),
        (episode("b", "mine(Gld)"), "program:1:6: unknown name 'Gld'"),
        (episode("b", inventory={"Gold": -1}), "not negative"),
        (episode("b", inventory={"Gold": True}), "whole number"),
        (episode("b", size=3), "unknown key 'size'"),
        (episode("b").replace('"Iron": 1', '"Iron": 1, "Iron": 2'), "'Iron' appears twice"),
        (episode("b")[:-3], "not valid JSON"),
        ('{"id": "b"}', '"program" is missing'),
        ("[" * 100_000, "too deep"),
    ],
    ids=range(9),
)
def test_one_bad_line_refuses_the_file(standard, tmp_path, line, message):
    (tmp_path / "e.jsonl").write_text(episode() + "\n" + line)
    with pytest.raises(pga.PgaError, match=r"e\.jsonl:3: ") as caught:
        read_episodes(standard, tmp_path / "e.jsonl")
    assert message in str(caught.value)


def test_a_replay_shows_each_step_and_what_was_misperceived(cli, standard, tmp_path):
    result = play("while is_there[Gold]:\n    mine(Gold)", perceiver=Always(True))
    write_results(standard, [result], tmp_path / "episodes.jsonl")
    assert cli("replay", ".")[0] == 0
    trace = (tmp_path / "replays/episode.txt").read_text()
    assert "line 1: is_there[Gold]? perceived True, truly True\n" in trace
    assert "step 3: mine_gold\nline 1: is_there[Gold]? perceived True, truly False" in trace
    assert trace.endswith(
        "misperceived: the agent went on to mine(Gold), but the program to the end\n"
    )
    assert Image.open(tmp_path / "replays/episode.gif").n_frames == 4
    assert "did you mean 'episode'?" in cli("replay", ".", "episod")[1]


def test_an_episode_without_actions_is_one_frame(cli, standard, tmp_path):
    write_results(standard, [play("sell(Gold)")], tmp_path / "episodes.jsonl")
    assert "blocked" in cli("replay", ".")[1]
    assert Image.open(tmp_path / "replays/episode.gif").n_frames == 1


def test_a_replay_keeps_idle_frames_and_stays_in_its_directory(cli, tmp_path):
    record = json.loads(episode("../../up", "goto(2, 1)")) | {
        "actions": ["up", "up", "up", "right"]
    }
    (tmp_path / "e.jsonl").write_text(json.dumps(record))
    assert cli("replay", "e.jsonl", "../../up", "--out", "a/b")[0] == 0
    (gif,) = tmp_path.rglob("*.gif")
    assert gif.parent == tmp_path / "a/b"
    assert Image.open(gif).n_frames == 5


@pytest.mark.parametrize("counts", [(0, 10), (7, 10), (4995, 5000), (5000, 5000)])
def test_the_interval_of_independent_episodes_is_wilsons(counts):
    episodes = [(int(index < counts[0]), 1) for index in range(counts[1])]
    assert compute_interval(episodes) == pytest.approx(
        binomtest(*counts).proportion_ci(method="wilson")
    )
