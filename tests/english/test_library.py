"""`pga do`: asking, remembering, and the language model's loop of corrections."""

import io
import json
import os

import pytest
from serving import reply
from support import finish, lines_of, start

import pga
from benchmarks import lifelong
from pga.core.vocabulary import load_vocabulary
from pga.english.grammar import Grammar
from pga.english.library import Behaviour, BehaviourLibrary, link_program
from pga.english.model import ModelTranslator
from pga.english.teaching import generalise_phrase
from pga.english.translate import Translator
from pga.utils.endpoint import Endpoint

VOCABULARY = load_vocabulary()
STOCK = """# means: stock up on {item}
def stock_up_on(item):
    while agent[item] < 5:
        mine(item)
"""


def taught(phrase, source):
    grammar = Grammar(VOCABULARY)
    return generalise_phrase(grammar.words(phrase), pga.parse(source), grammar, "means", [])[0]


def store(directory, name, source):
    (directory / "behaviours").mkdir(exist_ok=True)
    (directory / "behaviours" / f"{name}.pga").write_bytes(source.encode())


def test_an_instruction_is_run_with_repair_and_saved(cli, tmp_path):
    (tmp_path / "w.yaml").write_text('map: ["AW~G", "..~M"]')
    code, output = cli("do", "Sell a gold.", "--world", "w.yaml", "--out", "out")
    assert code == 0, output
    (line,) = lines_of(tmp_path / "out/episodes.jsonl")
    assert (line["outcome"], len(line["repairs"])) == ("completed", 3)
    assert (tmp_path / "out/instruction.gif").read_bytes().startswith(b"GIF")
    assert cli("replay", "out")[0] == 0
    assert not (tmp_path / "behaviours").exists()


@pytest.mark.parametrize(
    ("arguments", "issued"),
    [
        (["If there's a river but no bridge, build one. Then sell a gold."], "build_bridge()"),
        (["go to the red ball", "--checkpoint", "babyai"], "go_to(Red, Ball, Anywhere)"),
    ],
)
def test_a_generated_world_suits_the_instruction(cli, tmp_path, arguments, issued):
    assert cli("do", *arguments, "--out", "out")[0] == 0
    assert lines_of(tmp_path / "out/episodes.jsonl")[0]["issued"][0] == issued


def test_what_is_taught_for_gold_serves_for_iron(cli, tmp_path):
    code, output = cli("do", "Stock up on gold")
    assert code == 1
    assert "No guidance says how to 'stock up on gold'" in output

    (tmp_path / "g.yaml").write_text("Stock up on gold.: Mine gold until you have five.\n")
    assert cli("do", "Stock up on gold, then go to (1, 1)", "--guidance", "g.yaml")[0] == 0
    assert (tmp_path / "behaviours/stock_up_on.pga").read_text() == STOCK
    code, output = cli("do", "if there is a merchant, stock up on iron bars", "--out", "out")
    assert code == 0
    assert "stock_up_on(Iron)" in output

    assert cli("eval", "episodes=out/episodes.jsonl", "repair=true")[0] == 0
    (tmp_path / "p.pga").write_text("def main():\n  stock_up_on(Wood)")
    assert cli("check", "p.pga")[0] == 1
    assert cli("check", "p.pga", "--library", "behaviours")[0] == 0
    assert cli("eval", "program=p.pga", "library=behaviours", "out=called")[0] == 0
    assert lines_of(tmp_path / "called/episodes.jsonl")[0]["issued"][0] == "mine(Wood)"

    assert cli("library") == (0, "stock_up_on(item)  'stock up on {item}'\n")
    assert cli("library", "show", "stock_up_on") == (0, STOCK)
    assert "did you mean 'stock_up_on'" in cli("library", "remove", "stock_up")[1]
    assert cli("library", "remove", "../p")[0] == 1
    assert cli("library", "remove", "stock_up_on")[0] == 0
    assert "no behaviours" in cli("library")[1]


def test_corrected_guidance_replaces_what_was_stored(cli, tmp_path):
    def count_subtasks(instruction, guidance):
        (tmp_path / "g.yaml").write_text(guidance)
        arguments = "--guidance", "g.yaml", "--world", "w.yaml", "--out", "out"
        code, output = cli("do", instruction, *arguments)
        assert code == 0, output
        return len(lines_of(tmp_path / "out/episodes.jsonl")[0]["issued"])

    (tmp_path / "w.yaml").write_text('map: ["AGGGG", "IIII."]')
    assert count_subtasks("fill up on gold", "fill up on gold: Mine two gold.") == 2
    assert count_subtasks("fill up on iron", "fill up on gold: Mine three gold.") == 3
    assert count_subtasks("fill up on gold", "") == 3
    assert "repeat(2)" in (tmp_path / "behaviours/replaced/fill_up_on.pga").read_text()

    both = "fill up on gold: Mine three gold.\nfill up on iron: Mine one iron."
    assert count_subtasks("fill up on iron", both) == 1
    assert count_subtasks("fill up on gold and fill up on iron", "") == 4


def test_it_asks_at_a_terminal(cli, tmp_path, monkeypatch):
    typed = io.StringIO("go home and then mine a log\n\ngoto(1)\n\ngoto(1, 1)\n\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    code, output = cli("do", "wind", "down")
    assert code == 0
    assert "How do I 'wind down'?" in output
    assert "How do I 'go home'?" in output
    assert set(BehaviourLibrary(tmp_path / "behaviours").files()) == {"go_home", "wind_down"}
    assert "is called by wind_down" in cli("library", "remove", "go_home")[1]


def test_an_instruction_that_keeps_failing_gets_a_rescue_and_keeps_its_meaning(cli, tmp_path):
    (tmp_path / "shut.yaml").write_text('{map: ["A.."], inventory: {Gold: 2, Iron: 2}}')
    (tmp_path / "open.yaml").write_text('{map: ["A.M"], inventory: {Iron: 2}}')
    (tmp_path / "g.yaml").write_text("sell a gold: put a gold at (1, 1)")
    code, output = cli("do", "sell a gold", "--world", "shut.yaml")
    assert code == 1
    assert "could not bring about env[Merchant] > 0" in output
    assert cli("do", "sell a gold", "--world", "shut.yaml", "--guidance", "g.yaml")[0] == 0
    for world, issued in (("shut.yaml", "place(Iron, 1, 1)"), ("open.yaml", "sell(Iron)")):
        assert cli("do", "sell a iron", "--world", world, "--out", "out")[0] == 0
        assert lines_of(tmp_path / "out/episodes.jsonl")[0]["issued"] == [issued]


@pytest.mark.parametrize(
    ("guidance", "instruction", "cause"),
    [
        ("wander off: goto(0, 0)", "wander off", "Not stored"),
        ("sell it: sell one gold", "sell it", "depends on what was said before"),
        ("sell one: sell one gold", "sell one", "depends on what was said before"),
        ("again: sell one gold", "sell a gold. again", "depends on what was said before"),
        ("dance: dance twice", "dance", "No guidance says how to 'dance'"),
        ("dance: mine(Glod)", "dance", "did you mean 'Gold'"),
        ("dance: [a, b]", "dance", "g.yaml:1: a phrase and its answer are both text"),
        ("dance: a\nDance!: b", "dance", "g.yaml:2: 'Dance!' is explained twice"),
        ("dance: do this: twice", "dance", "quote an answer that has a colon"),
    ],
)
def test_bad_guidance_is_not_stored(cli, tmp_path, guidance, instruction, cause):
    (tmp_path / "g.yaml").write_text(guidance)
    (tmp_path / "w.yaml").write_text('{map: ["A.M"], inventory: {Gold: 2}}')
    assert cause in cli("do", instruction, "--guidance", "g.yaml", "--world", "w.yaml")[1]
    assert not (tmp_path / "behaviours").exists()


@pytest.mark.parametrize(
    ("phrase", "source", "means"),
    [
        ("flip 3 gold bars", "repeat(3):\n mine(Gold)\n sell(Gold)", "flip {number} {item}"),
        ("swap gold for iron", "sell(Gold)\nmine(Iron)", "swap {item} for {item_2}"),
        ("make 2 trips", "repeat(2): goto(2, 3)", "make 2 trips"),
        ("bank 1 gold", "place(Gold, 1, 4)", "bank 1 {item}"),
        ("pop over to (2, 5)", "goto(2, 5)", "pop over to ({number}, {number_2})"),
        ("hoard 3 gold", "repeat(3): mine(Gold)\nif agent[Iron] > 3: sell(Iron)", "hoard 3 {item}"),
        ("span it with wood", "mine(Wood)\nbuild_bridge()", "span it with wood"),
        ("honour the gold", "goto(1, 1)", "honour the gold"),
        ("../(x|y) {z} \u00e9\u00e9 #", "goto(1, 1)", None),
    ],
)
def test_only_what_is_safe_is_lifted(phrase, source, means):
    behaviour = taught(phrase, source)
    assert behaviour.name.isidentifier()
    assert means is None or behaviour.means == [means]


def test_a_taught_phrase_leaves_clear_sentences_alone():
    translate = Translator(
        VOCABULARY, [taught("sell the gold", "while agent[Gold] > 0: sell(Gold)")]
    ).translate
    assert translate("Sell the iron.").source.startswith("sell_the(Iron)")
    assert translate("Mine a log and sell the log.").source == "mine(Wood)\nsell(Wood)\n"


def test_a_file_that_was_edited_by_hand(cli, tmp_path):
    edited = "\ufeff#Means : Top up {n} {what}.\r\n# means: {what} to {n}!\r\n"
    edited += "def top(what,n):\r\n\tloop(n): mine(what)"
    store(tmp_path, "top", edited)
    (tmp_path / "say.txt").write_text("top up two logs")
    assert cli("translate", "say.txt")[1].startswith("top(Wood, 2)\n")

    store(tmp_path, "top", edited.replace("mine(", "mien("))
    assert "top.pga:4:11: unknown subtask or procedure 'mien'" in cli("translate", "say.txt")[1]
    store(tmp_path, "top", edited.replace("{n} {what}", "{what}"))
    assert "{n} once" in cli("translate", "say.txt")[1]
    assert "{n} once" in cli("library")[1]
    assert cli("library", "remove", "top")[0] == 0


def test_procedures_that_call_each_other_in_a_circle_are_refused():
    circle = [Behaviour.read(f"def {a}():\n    {b}()", a) for a, b in ("xy", "yx")]
    with pytest.raises(pga.PgaError, match="recursion is not allowed"):
        link_program("x()", "program", VOCABULARY, circle)


def test_two_processes_lose_nothing(tmp_path):
    script = """
import pathlib, sys
from pga.english.library import Behaviour, BehaviourLibrary
for n in range(25):
    for phrase in (f"shared {n}", f"{sys.argv[1]} {n}"):
        source = f"# means: {phrase}\\ndef same():\\n    goto(1, {n})"
        BehaviourLibrary(pathlib.Path("behaviours")).add(Behaviour.read(source, "new"))
"""
    processes = [start("-c", script, name, cwd=tmp_path) for name in ("left", "right")]
    assert [finish(process) for process in processes] == [(0, "")] * 2
    phrases = [each.means[0] for each in BehaviourLibrary(tmp_path / "behaviours").behaviours()]
    assert sorted(phrases) == sorted(
        f"{who} {n}" for who in ("shared", "left", "right") for n in range(25)
    )


def test_the_lifelong_benchmark_asks_less_with_a_library():
    scores = lifelong.live(seed=0, count=6)
    success = {
        name: [sum(each.success for each in phase) for phase in phases]
        for name, phases in scores.items()
    }
    assert success["library"][0] == success["no memory"][0] == 6
    assert success["library"][2] > success["no memory"][2] == success["never any guidance"][2]
    assert "stored sequences" in lifelong.tables([scores])


def test_a_model_is_shown_examples_and_then_its_faults(cli, server, tmp_path):
    store(tmp_path, "stock_up_on", STOCK)
    (tmp_path / "w.yaml").write_text('map: ["AGGGGG"]')
    answers = (
        "import os\nos.mkdir('ran')",
        "mine(Glod)",
        "sell(Gold)",
        "Here:\n```python\nstock_up_on(Gold)\n```",
    )
    server.answers += map(reply, answers)
    code, output = cli(
        "do", "stock up on some gold", "--world", "w.yaml", "--endpoint", server.url, "--model", "m"
    )
    assert code == 0, output
    assert not (tmp_path / "ran").exists()
    first, *_, last = (request["messages"] for _, request in server.requests)
    assert "place(item, number, number)" in first[0]["content"]
    assert [each["content"] for each in first[-2:]] == [STOCK, "stock up on some gold"]
    faults = [each["content"] for each in last[len(first) + 1 :: 2]]
    for fault, words in zip(
        faults, ("program:1:8", "did you mean 'Gold'", "env[Merchant] > 0"), strict=True
    ):
        assert words in fault


def test_a_model_can_ask_about_a_phrase(cli, server, tmp_path):
    (tmp_path / "g.yaml").write_text("go home: goto(1, 1)")
    server.answers += reply("UNKNOWN: go home"), reply("mine(Gold)\ngo_home()")
    asking = "--endpoint", server.url, "--model", "m", "--guidance", "g.yaml"
    assert cli("do", "Mine a gold and go home", *asking)[0] == 0
    assert "Taught procedures: go_home()" in server.requests[1][1]["messages"][0]["content"]
    assert (tmp_path / "behaviours/go_home.pga").exists()


def test_a_lesson_outlives_an_instruction_that_is_not_understood(cli, tmp_path):
    (tmp_path / "g.yaml").write_text("go home: goto(1, 1)")
    assert cli("do", "Go home. Then dance.", "--guidance", "g.yaml")[0] == 1
    assert (tmp_path / "behaviours/go_home.pga").exists()


def test_a_long_instruction_is_split_first_and_corrections_are_bounded(cli, server, tmp_path):
    (tmp_path / "say.txt").write_text(
        "Mine a gold and after that sell it to whoever will have it. " * 3
    )
    server.answers += [reply(json.dumps({"steps": ["mine a gold", "sell it"]})), *[reply("")] * 4]
    code, output = cli("translate", "say.txt", "--endpoint", server.url, "--model", "m")
    assert code == 1
    assert "no sound program in 4 tries" in output
    assert server.requests[1][1]["messages"][-1]["content"].endswith("1. mine a gold\n2. sell it")
    assert not server.answers
    assert "go together" in cli("translate", "say.txt", "--model", "m")[1]


@pytest.mark.skipif("PGA_TEST_ENDPOINT" not in os.environ, reason="needs a real server")
def test_a_real_server_splits_an_instruction(monkeypatch):
    monkeypatch.setattr("pga.english.model.MAX_TOKENS", 200)
    model = ModelTranslator(Endpoint(os.environ["PGA_TEST_ENDPOINT"], "any"), VOCABULARY)
    said = "First mine one gold, and after that walk over to the merchant and sell it to him, "
    assert model._steps(said + "and when you have done all of that go to (1, 1).")
