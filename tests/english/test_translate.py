"""The grammar: what it reads, and what it refuses to guess."""

import io

import pytest
from support import ROOT, lines_of

import pga
from benchmarks.english import described, free_wording, score
from pga.core.vocabulary import Vocabulary, load_vocabulary
from pga.english.behaviour import has_same_behaviour
from pga.english.sentences import NotUnderstoodError
from pga.english.translate import Translator

translate = Translator(load_vocabulary()).translate


@pytest.mark.parametrize(
    ("english", "program"),
    [
        ("Mine twenty-one gold", "repeat(21): mine(Gold)"),
        ("chop 1,000 logs", "repeat(1000): mine(Wood)"),
        ("Sell an iron if you have any.", "if agent[Iron] > 0: sell(Iron)"),
        ("Unless there's a river, go to row 2, column 3.", "if not is_there[River]: goto(3, 2)"),
        ("Collect all the gold", "while is_there[Gold]: mine(Gold)"),
        ("Sell all your gold and iron", "for x in [Gold, Iron]:\n while agent[x] > 0: sell(x)"),
        ("Get two irons and sell them", "mine(Iron)\nmine(Iron)\nsell(Iron)\nsell(Iron)"),
        ("Mine gold until you have 3", "while agent[Gold] < 3: mine(Gold)"),
        ("Sell gold until you have 3", "while agent[Gold] > 3: sell(Gold)"),
        ("Sell gold until there's none left", "while agent[Gold] > 0: sell(Gold)"),
        ("Mine gold until there's none left", "while env[Gold] > 0: mine(Gold)"),
        ("Before building a bridge, get a log", "mine(Wood)\nbuild_bridge()"),
        (
            "If you have wood, sell one, otherwise chop one",
            "if agent[Wood] > 0: sell(Wood)\nelse: mine(Wood)",
        ),
        (
            "If you have wood, sell one. If you have none, chop one.",
            "if agent[Wood] > 0: sell(Wood)\nelse: mine(Wood)",
        ),
        (
            "If there is gold, mine one. Then go to (1, 1).",
            "if is_there[Gold]: mine(Gold)\ngoto(1, 1)",
        ),
        (
            "If you have no gold or iron, go to 1,2",
            "if agent[Gold] == 0 and agent[Iron] == 0: goto(1, 2)",
        ),
        ("Is there a river? If so, bridge it.", "if is_there[River]: build_bridge()"),
        (
            "Do this twice: mine a log, sell it. Go to (1, 1).",
            "repeat(2):\n mine(Wood)\n sell(Wood)\ngoto(1, 1)",
        ),
        (
            "Mine a log. If there is a merchant, sell it.",
            "mine(Wood)\nif is_there[Merchant]: sell(Wood)",
        ),
        ("Make sure you have only 3 gold", "achieve(agent[Gold] == 3)"),
        ("Make sure you get down to 2 gold", "achieve(agent[Gold] <= 2)"),
        ("Sell gold until you only have 2 left", "while agent[Gold] > 2: sell(Gold)"),
        (
            "Do this twice:\n1. Mine a log and sell it\n2. Go to (1,1)\nBuild a bridge",
            "repeat(2):\n mine(Wood)\n sell(Wood)\n goto(1, 1)\nbuild_bridge()",
        ),
        (
            "go to (1,1)\nwhile you have gold\n    sell gold",
            "goto(1, 1)\nwhile agent[Gold] > 0: sell(Gold)",
        ),
        (
            "if there is a river:\n  mine a log\n  build a bridge\notherwise:\n  go to (1,1)",
            "if is_there[River]:\n mine(Wood)\n build_bridge()\nelse: goto(1, 1)",
        ),
        (
            "Mine a gold\nIf there is a river\nbuild a bridge",
            "mine(Gold)\nif is_there[River]: build_bridge()",
        ),
        (
            "While you have gold, sell one\nThen go to (5,5)",
            "while agent[Gold] > 0: sell(Gold)\ngoto(5, 5)",
        ),
        ("Make sure you have 3 gold", "achieve(agent[Gold] > 2)"),
        ("Make sure you have just 3 gold.", "achieve(agent[Gold] == 3)"),
        (
            "Sell a gold. If you have no gold, sell an iron instead.",
            "if agent[Gold] > 0: sell(Gold)\nelse: sell(Iron)",
        ),
        (
            "If there is no river, do the following: Mine a gold. That ends this part. "
            "Bridge the river.",
            "if not is_there[River]:\n mine(Gold)\nbuild_bridge()",
        ),
        (
            "If there is a river, get some wood. Next, build a bridge with it. Go to (1,1).",
            "if is_there[River]:\n mine(Wood)\n build_bridge()\ngoto(1, 1)",
        ),
        (
            "If there's a merchant, mine a gold. Sell him a gold.",
            "if is_there[Merchant]:\n mine(Gold)\n sell(Gold)",
        ),
        (
            "If there is a river, go to (1,1). Once there, build a bridge.",
            "if is_there[River]:\n goto(1, 1)\n build_bridge()",
        ),
    ],
)
def test_what_an_instruction_means(english, program):
    assert has_same_behaviour(translate(english), pga.parse(program))


@pytest.mark.parametrize(
    ("english", "cause"),
    [
        ("Mine some silver", "cannot place 'silver'"),
        ("Never sell gold", "cannot place 'never'"),
        ("do not mine gold", "cannot place"),
        ("mine 2.5 gold", "cannot place '2.5'"),
        ("mine -3 gold", "cannot place"),
        ("mine a gold or an iron", "cannot place"),
        ("mine a merchant", "Merchant cannot be the item"),
        ("Mine a gold and sell an iron if there is a river", "two readings"),
        ("Mine a gold and sell an iron twice", "two readings"),
        ("If there is gold, mine a gold. If there is no gold, mine an iron.", "two readings"),
        ("If you have 3 gold, sell one", 'say "exactly 3" or "at least 3"'),
        ("Sell the gold", "how many"),
        ("Sell it", "which thing"),
        ("Mine a gold, mine an iron, and sell them", "which things"),
        ("While you have iron, sell it, then go to (1, 1)", "where the loop ends"),
        ("Sell a gold as long as there is a merchant", 'could mean "if"'),
        ("Keep mining gold", "when to stop"),
        ("Build a bridge. First get a log.", "something else comes before it"),
        ("Do this twice: mine a gold. Go to (1, 1).", "whether this belongs under"),
        ("Otherwise mine a gold", 'no "if"'),
        ("Is there gold?", "what to do about the answer"),
        ("mine a gold\nif there is a river\nbuild a bridge", "where its sentences end"),
        ("Do this twice:\nMine a log and sell it.\nGo to (1, 1).", "whether this belongs under"),
        ("Mine 2 gold, then mine 3 more gold, then sell them all", "which things"),
        ("Mine gold until you have 5. Mine iron until you have 5. Sell it all.", "which things"),
        ("Mine three gold and sell one. Sell the gold.", "how many"),
        ("Build a bridge. If there is no wood left, mine a log.", "where they are counted"),
        ("If there is a river, build a bridge if you have wood. Otherwise mine a log.", "how far"),
        ("If you don't have at least 3 gold, mine one. If you don't, sell one.", "which case"),
        ("Sell a gold. Actually, sell an iron.", "cannot place 'actually'"),
        ("You sold 2 gold. Sell 1 more.", "cannot place"),
        ("Mine a log just in case there is a river", "to be safe"),
        ("Sell one gold, as long as you have at least 5", 'could mean "if"'),
        ("Mine a gold. Build a bridge with it.", "which thing"),
        ("Mine a gold, and sell it only if there is a merchant.", "two readings"),
        ("Mine a gold, and sell it if you have more than 3 iron.", 'how far back "if" reaches'),
        ("Put gold at (2,2) until there are 3 there.", "one cell"),
        ("Go to (2,2) and mine all the gold there.", "one cell"),
        ("If there is gold here, mine one.", "one cell"),
        ("If there's no wood, chop one.", "where they are counted"),
        ("If there is wood, go to (1,1). Otherwise chop one.", "where they are counted"),
        ("If you have just gold, go to (1,1).", '"only" or "just"'),
        ("Mine a log and sell it. If there is no shop, go to (1,1) instead.", '"instead" replaces'),
        ("If you have gold, sell one. If you have iron, sell one instead.", '"instead" replaces'),
        ("If you have gold, sell one. If you have iron, sell one. Otherwise go to 2,2", "how far"),
        ("If you have no wood, chop one. Then build a bridge with it.", "belongs under"),
        ("If there is a river, mine a gold. Bridge the river.", "belongs under"),
        ("If there is a river, get a log. Build a bridge with it and go to 1,1", "how much of"),
        ("If there is a river, get a log. Go to 1,1. Build a bridge with it.", "only under"),
        ("If there is a river, mine a log. Build a bridge too.", "belongs under"),
        ("If there is a river, go to (1,1) and stop. Mine a gold.", 'after "stop"'),
        ("If there is gold, mine one, and go to (1,1) regardless.", "in any case"),
        ("Mine 3 gold, and sell one each time.", '"each time"'),
        ("Mine 3 gold. Mine gold again.", "how many"),
        ("Mine 2 gold, then sell all the gold you already have.", "cannot place 'already'"),
        ("Mine a gold and sell a gold 5000 times", "two readings"),
        ("Thanks!", "asks for nothing"),
        ("", "asks for nothing"),
        ("mine a gold and " * 100 + "sell it", "at most 200 words"),
        ("Mine a gold. " * 10_000, "longer than the limit"),
    ],
    ids=lambda value: value[:40],
)
def test_it_never_guesses(english, cause):
    with pytest.raises(pga.PgaError) as refusal:
        translate(english)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeffMINE A GOLD.\r\nIf there\u2019s a merchant, sell one gold.\r\n",
        "mine a gold\nif theres a merchant, sell one gold",
        "Mine a\ngold. If there's a merchant,\nsell one\ngold.",
        "1. Mine a gold\n2. If there's a merchant, sell one gold",
        "- mine a gold\n\n-\tif there's a merchant,\u00a0sell one gold!\n",
        '"Please mine a gold; if there is a merchant then sell one gold"',
    ],
)
def test_text_as_people_type_it(typed):
    assert translate(typed).canonical == "mine(Gold)\nif is_there[Merchant]:\n    sell(Gold)\n"


def test_the_unknown_phrase_is_told_apart_from_the_rest():
    with pytest.raises(NotUnderstoodError) as refusal:
        translate("If there is gold, stock up on 3 gold twice, then go to (1, 1).")
    assert refusal.value.phrase == ("stock", "up", "on", "3", "gold")
    with pytest.raises(NotUnderstoodError) as refusal:
        translate("If a trader is close by, sell a gold")
    assert refusal.value.phrase[-3:] == ("sell", "a", "gold")


@pytest.mark.parametrize(
    ("split", "count"), [("valid", 80), ("valid-complex", 25), ("valid-long", 2)]
)
def test_what_the_describer_says_comes_back_as_it_was(split, count):
    assert score(translate, described(split)[:count])["right"] == count


@pytest.mark.parametrize(
    "case", lines_of(ROOT / "tests/data/english-cases.jsonl"), ids=lambda case: case["text"][:40]
)
def test_hard_instruction_is_right_or_refused(case):
    try:
        program = translate(case["text"])
    except NotUnderstoodError:
        return
    assert case["program"]
    assert has_same_behaviour(program, pga.parse(case["program"]))


def test_free_wording_is_mostly_read_and_never_misread():
    pairs = free_wording("valid")
    tally = score(translate, pairs)
    assert tally["wrong"] == 0
    assert tally["right"] > 0.7 * len(pairs)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("if agent[Gold] > 2: sell(Gold)", "if not agent[Gold] < 3: sell(Gold)", True),
        ("if agent[Gold] > 40: sell(Gold)", "if agent[Gold] >= 40: sell(Gold)", False),
        ("while is_there[Gold]: mine(Gold)", "if is_there[Gold]: mine(Gold)", False),
        ("repeat(500): mine(Gold)", "repeat(501): mine(Gold)", False),
        ("achieve(agent[Gold] > 2)", "achieve(agent[Gold] > 3)", False),
    ],
)
def test_behaviour_tells_programs_apart(first, second, same):
    assert has_same_behaviour(pga.parse(first), pga.parse(second)) == same


def test_other_worlds_are_read_through_their_vocabularies():
    babyai = Translator(load_vocabulary("babyai"))
    said = (
        "If you see a red ball, put the red ball next to a box on your left. Otherwise open a door."
    )
    assert babyai.translate(said).canonical == (
        "if sees[Red, Ball]:\n    put_next(Red, Ball, Anywhere, AnyColour, Box, Left)\n"
        "else:\n    open(AnyColour, Door, Anywhere)\n"
    )
    for unclear in ("Pick up a key if you see any", "If you see a red ball or key, drop it"):
        with pytest.raises(NotUnderstoodError):
            babyai.translate(unclear)

    lamps = Translator(Vocabulary.read(ROOT / "docs/examples/lamps/vocabulary.yaml"))
    program = lamps.translate("If the hall is not lit, switch on the study.")
    assert program.canonical == "if not is_lit[Hall]:\n    switch_on(Study)\n"


def test_the_translate_command(cli, tmp_path, monkeypatch):
    (tmp_path / "say it.txt").write_text("Mine a gold.", encoding="utf-8-sig")
    assert cli("translate", "say it.txt") == (0, "mine(Gold)\n")
    monkeypatch.setattr("sys.stdin", io.StringIO("open the red door"))
    assert cli("translate", "-", "--env", "babyai") == (0, "open(Red, Door, Anywhere)\n")
    monkeypatch.setattr("sys.stdin", io.StringIO("Mine some silver."))
    assert cli("translate", "-") == (1, "in 'Mine some silver': cannot place 'silver'\n")
    assert cli("translate", "nowhere.txt")[0] == 1
    assert list(tmp_path.iterdir()) == [tmp_path / "say it.txt"]
