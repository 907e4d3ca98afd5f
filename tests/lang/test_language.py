import pickle
import random

import pytest
from support import EXAMPLES, finish, play, start

import pga
from pga.core.vocabulary import Vocabulary
from pga.lang.program import build_program
from pga.lang.sampler import Sampler, Size

CLEAN = """\
def run():
    if is_there[Gold]:
        mine(Gold)
    elif agent[Iron] > 3:
        repeat(2):
            sell(Iron)
    else:
        goto(1, 2)
"""


@pytest.mark.parametrize(
    "source",
    [
        CLEAN.replace("Gold", "gOLD").replace("Iron", "iron"),
        CLEAN.replace("(", " ( ").replace("[", " [ ").replace(":", " :  "),
        CLEAN.replace("if is_there[Gold]", "if(is_there[Gold])"),
        CLEAN.replace("repeat", "loop").replace("elif", "elseif"),
        CLEAN.replace(":\n        mine", ": mine").replace("else:\n        ", "else: "),
        CLEAN.replace("    ", "\t"),
        CLEAN.replace("    ", " "),
        CLEAN.replace("    ", "\xa0\xa0"),
        CLEAN.replace("\n", "  # so (far: \n\n# good\n\t   # here\n   \n") + "# the end",
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.rstrip(),
        CLEAN.replace("agent[Iron] > 3", "003 < agent[Iron]"),
        CLEAN.replace("(1, 2)", "(1,\n2  # row\n)"),
        "".join(f"  {line}\n" for line in CLEAN.splitlines()),
    ],
)
def test_other_spellings_mean_the_clean_form(source):
    assert pga.parse(source).canonical == CLEAN


def nested(levels):
    return "".join(f"{' ' * i}repeat(1):\n" for i in range(levels)) + f"{' ' * levels}goto(1, 1)"


def chain(length):
    return (
        "".join(f"def p{i}(): p{i + 1}()\n" for i in range(length - 1))
        + f"def p{length - 1}(): goto(1, 1)\np0()"
    )


FAULTS = [
    ("mine(Gld)", "1:6: unknown name 'Gld'; did you mean 'Gold'?"),
    ("mien(Gold)", "1:1: unknown subtask or procedure 'mien'; did you mean 'mine'?"),
    ("if evn[Gold] > 0: goto(1, 1)", "1:4: unknown query 'evn'; did you mean 'env'?"),
    (
        "whlie is_there[Gold]:\n  mine(Gold)",
        "1:1: 'whlie' does not start a block; did you mean 'while'?",
    ),
    (
        "goto(1, 1)\nif is_there[Gold]:\n  goto(1, 1)\nelif env[Gld] > 0: goto(1, 1)",
        "4:10: unknown",
    ),
    ("goto(1, 1)\nfor x in [Gold,\n  Irn]: mine(x)", "3:3: unknown name 'Irn'"),
    ("mine(River)", "1:6: mine needs an item here, not the terrain River"),
    ("goto(1)", "1:1: goto takes 2 arguments (a number, a number), not 1"),
    ("goto(-1, 2)", "1:6: expected"),
    ("goto(1.5, 2)", "numbers are whole"),
    ("goto(1000000000, 2)", "1:6: numbers run from 0 to 999,999,999"),
    (f"goto({'9' * 5000}, 2)", "1:6: numbers run from 0"),
    ("mine(Gold\nsell(Gold)", "1:10: expected ')' or ',', found the end of the line"),
    ("if agent[River] > 0: goto(1, 1)", "1:10: agent[...] needs an item here"),
    ("if agent[Gold]: goto(1, 1)", "1:4: agent[...] is a count"),
    ("if is_there[Gold] > 1: goto(1, 1)", "1:4: is_there[...] is true or false"),
    ("if env[Gold] = 1: goto(1, 1)", "equality is written '=='"),
    ("if env[Gold] > env[Iron]: goto(1, 1)", "can only be compared with a number"),
    ("if is_there[Gold]:\nmine(Gold)", "1:1: expected an indented block"),
    ("mine(Gold)\n  sell(Gold)", "2:3: unexpected indent"),
    ("repeat(2):\n    mine(Gold)\n  sell(Gold)", "3:3: this indent matches no outer block"),
    ("repeat(2):\n    mine(Gold)\n\tsell(Gold)", "3:2: this indent mixes tabs and spaces"),
    ("else:\n  mine(Gold)", "1:1: this 'else' has no 'if'"),
    ("for x in [Gold, River]: mine(x)", "1:30: mine needs an item here, not the terrain River"),
    ("for x in [Gold]: mine(x)\nsell(x)", "2:6: unknown name 'x'"),
    ("def f(): mine(x)\nfor x in [Gold]: f()", "1:15: unknown name 'x'"),
    ("def f(x): mine(x)\ndef g(y): f(y)\ng(3)", "3:3: g needs an item here, not the number 3"),
    (
        "def f(x):\n  mine(x)\n  goto(x, 1)\nf(Gold)",
        "3:8: goto needs a number here, but this was used as an item",
    ),
    ("def f(x, x): mine(x)\nf(Gold, Gold)", "1:10: the parameter 'x' is named twice"),
    ("def f(): f()", "1:10: 'f' calls itself"),
    ("def f(): g()\ndef g(): f()\nf()", "recursion is not allowed"),
    ("def f(): goto(1, 1)\ndef f(): goto(1, 2)\nf()", "2:5: 'f' is already defined on line 1"),
    ("def mine(x): sell(x)\nmine(Gold)", "1:5: 'mine' hides the built-in name 'mine'"),
    ("for gold in [Iron]: mine(gold)", "1:5: 'gold' hides the built-in name 'Gold'"),
    ("repeat(1):\n  def f(): goto(1, 1)", "2:3: a procedure can only be defined at the top level"),
    ("def run(x): mine(x)", "1:5: 'run' is where the program starts"),
    ("def f(): goto(1, 1)\ndef g(): goto(1, 1)", "1:1: nothing says where to start"),
    ("# nothing\n", "1:1: the program is empty"),
    ("def unused(): mine(Glod)\ngoto(1, 1)", "1:20: unknown name 'Glod'"),
    ("__import__('os').system('true')", "1:12: expected"),
    ("achieve(agent[Gld] >= 3)", "1:15: unknown name 'Gld'; did you mean 'Gold'?"),
    (nested(51), "nested too deeply"),
    (nested(1200), "nested too deeply"),
    (chain(51), "nested too deeply"),
    (chain(3000), "nested too deeply"),
    (f"if {'not ' * 51}is_there[Gold]: goto(1, 1)", "nested too deeply"),
    (f"if {'(' * 20000}is_there[Gold]{')' * 20000}: goto(1, 1)", "nested too deeply"),
    ("goto(1, 1)\n" * 100_000, "larger than the limit of 1,000,000 bytes"),
]


@pytest.mark.parametrize(("source", "message"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_names_its_place_and_cause(source, message):
    with pytest.raises(pga.PgaError) as caught:
        pga.parse(source, "a.pga")
    assert str(caught.value).startswith("a.pga:")
    assert message in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "source",
    [
        nested(50),
        chain(50),
        f"if {'not ' * 50}is_there[Gold]: goto(1, 1)",
        "if env[Gold] == 0: goto(2, 1)\n"
        + "elif env[Gold] == 7: goto(2, 1)\n" * 2000
        + "else: goto(1, 1)",
        f"if {' and '.join(['is_there[Gold]'] * 2000)}: goto(1, 1)",
    ],
    ids=["blocks", "calls", "not", "elif", "and"],
)
def test_programs_within_the_limits_run(source):
    assert play(pga.parse(source).canonical).issued == ["goto(1, 1)"]


@pytest.mark.parametrize(
    ("source", "issued"),
    [
        ("def run(): goto(2, 1)\ngoto(1, 2)", ["goto(1, 2)"]),
        ("def other(): run()\ndef run(): goto(2, 1)", ["goto(2, 1)"]),
        ("def only(): goto(2, 1)", ["goto(2, 1)"]),
        (
            "for x in [1, 3]:\n for y in [x, 2]: goto(x, y)",
            ["goto(1, 1)", "goto(1, 2)", "goto(3, 3)", "goto(3, 2)"],
        ),
        ("for x in [3]:\n for x in [1]: goto(x, 1)\n goto(x, 1)", ["goto(1, 1)", "goto(3, 1)"]),
        (
            "def f(x, n):\n repeat(n): goto(x, 1)\ndef g(n, x):\n f(x, n)\n f(n, 1)\ng(2, 3)",
            ["goto(3, 1)"] * 2 + ["goto(2, 1)"],
        ),
        ("repeat(0): mine(Gold)\ngoto(2, 1)", ["goto(2, 1)"]),
        ("if is_there[Gold] or is_there[River] and is_there[Bridge]: goto(2, 1)", ["goto(2, 1)"]),
        ("if (is_there[Gold] or is_there[River]) and is_there[Bridge]: goto(2, 1)", []),
        ("if not is_there[Gold] or not env[Wall] != 1: goto(2, 1)", ["goto(2, 1)"]),
        ("def f(what, n):\n if n <= env[what]: goto(n, 1)\nf(Wall, 2)\nf(Flat, 3)", ["goto(3, 1)"]),
        (
            "while is_there[Gold]: mine(Gold)\nif agent[Gold] == 1: sell(Gold)",
            ["mine(Gold)", "sell(Gold)"],
        ),
    ],
)
def test_programs_issue_the_subtasks_they_should(source, issued):
    result = play(source)
    assert (result.outcome, result.issued) == ("completed", issued)


def test_every_fault_is_reported_at_once(cli, tmp_path):
    (tmp_path / "a.pga").write_text("mine(Gold\nsell(Irn)\nif env[Gold] = 1:\n  goto(1, 1)\n")
    (tmp_path / "b.pga").write_bytes("mine(Gold)".encode("utf-16"))
    code, output = cli("check", "a.pga", "b.pga", "c.pga", EXAMPLES)
    assert code == 1
    for place in (
        "a.pga:1:10",
        "a.pga:2:6",
        "a.pga:3:14",
        "b.pga: this is not UTF-8",
        "c.pga: No such",
    ):
        assert place in output
    assert output.count(": ok") == 10


def test_checking_imports_nothing_heavy():
    script = (
        "import sys, pga.cli; pga.cli.main(['check', 'programs/examples']); print(*sys.modules)"
    )
    code, output = finish(start("-c", script))
    assert code == 0
    assert "lark" in output.split()
    assert not {"torch", "numba", "numpy", "hydra"} & set(output.split())


def test_printing_then_parsing_gives_the_same_tree(standard):
    counts = [[low] * 11 for low in range(9)]
    sampler = Sampler(standard.vocabulary, counts, extent=8, seed=1)
    for _ in range(200):
        program = build_program(
            sampler.module(Size(flows=(0, 8), plain=(1, 4))), standard.vocabulary
        )
        assert pga.parse(program.source).tree == program.tree


def test_conditions_follow_pythons_precedence_before_and_after_printing():
    chance = random.Random(0)

    def condition(depth):
        if depth == 0:
            return chance.choice(["True", "False"])
        form = chance.choice(["not {}", "({})", "{} and {}", "{} or {}"])
        return form.format(condition(depth - 1), condition(chance.randrange(depth)))

    for _ in range(100):
        python = condition(5)
        text = python.replace("True", "is_there[Gold]").replace("False", "is_there[River]")
        program = pga.parse(f"if {text}: goto(2, 1)")
        assert pga.parse(program.canonical).canonical == program.canonical
        assert (
            bool(play(program.source).issued)
            == bool(play(program.canonical).issued)
            == eval(python)
        )


def test_damaged_programs_parse_or_give_a_fault():
    chance, source = random.Random(0), (EXAMPLES / "trader.pga").read_text()
    refused = 0
    for _ in range(500):
        at = chance.randrange(len(source))
        insert = chance.choice(["", "\n", " ", "\t", ":", "(", "]", "else", "def ", "\0", "é", "9"])
        try:
            assert pga.parse(source[:at] + insert + source[at + chance.randrange(12) :]).code
        except pga.PgaError:
            refused += 1
    assert 250 < refused < 500


def test_the_grammar_takes_another_vocabulary():
    kitchen = Vocabulary(
        {"food": ["Egg"]}, {"fry": ["food"]}, {"pan": ["food"]}, {}, {}, [], [], None
    )
    assert (
        pga.parse("if pan[egg] < 2: fry(EGG)", vocabulary=kitchen).canonical
        == "if pan[Egg] < 2:\n    fry(Egg)\n"
    )
    with pytest.raises(pga.PgaError, match="unknown subtask or procedure 'mine'"):
        pga.parse("mine(Egg)", vocabulary=kitchen)
