"""What an end-to-end agent reads: a program's tokens, or its description in English."""

import re

import pytest
from support import EXAMPLES

import pga
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import generate_episodes, load_programs, load_split
from pga.execution.episodes import Episode
from pga.execution.references import Expert, Oracle
from pga.lang.english import describe
from pga.lang.inline import inline_procedures
from pga.lang.program import build_program
from pga.lang.tokens import tokenize_english, tokenize_program
from pga.lang.tree import Module


def wordings(source, count=300):
    program = pga.parse(source)
    return {" ".join(tokenize_english(describe(program, seed)).tokens[1:]) for seed in range(count)}


def test_a_description_depends_on_the_seed_and_the_programs_meaning_alone():
    tidy, untidy = pga.parse("if is_there[Gold]:\n    mine(Gold)"), "if is_there[gold]: mine(GOLD)"
    assert describe(tidy, 3) == describe(pga.parse(untidy, "other.pga"), 3)
    assert len(wordings(untidy, 100)) > 70


def test_no_two_programs_get_the_same_description(standard):
    programs = load_split(standard, "train") + load_split(standard, "valid-short")
    assert len({describe(program) for program in programs}) == len(programs)


def test_subtasks_are_told_out_of_order_only_with_words_that_say_so():
    texts = wordings("goto(1, 1)\ngoto(2, 2)")
    reversed_ = {text for text in texts if text.index("2") < text.index("1")}
    marked = {text for text in texts if re.search("after you|but first", text)}
    assert reversed_ == marked | {text for text in texts if "before you" in text}
    assert 20 < len(reversed_) < len(texts) / 2


def test_a_condition_comes_before_or_after_its_subtask():
    texts = wordings("if agent[Wood] > 3: goto(1, 1)")
    assert {text.index("3") < text.index("1") for text in texts} == {True, False}


@pytest.mark.parametrize("keyword", ["if", "while"])
@pytest.mark.parametrize("negation", ["", "not "])
def test_unless_until_and_not_each_turn_a_comparison_round(keyword, negation):
    for text in wordings(f"{keyword} {negation}agent[Wood] > 3: goto(1, 1)"):
        above = bool(re.search("(?<!no )more than 3|over 3", text))
        assert above != bool(re.search("at most 3|no more than 3|3 or fewer", text))
        assert above == (bool(negation) == bool(re.search("unless|until", text)))


def test_the_opposite_of_and_is_or():
    for text in wordings("if not (is_there[Gold] and is_there[Iron]): goto(1, 1)"):
        assert bool(re.search(r"\bno\b.* or .*\bno\b", text)) != ("unless" in text)


def test_only_a_group_that_needs_brackets_has_them():
    def texts(condition):
        return wordings(f"if {condition.format(*['is_there[Gold]'] * 3)}: mine(Gold)", 30)

    assert all(re.search(r"\( .* (or|and) .* \) (and|or)", it) for it in texts("({} or {}) and {}"))
    assert texts("{} and ({} and {})") == texts("{} and {} and {}")


@pytest.mark.parametrize("source", ["goto(2, 7)", "place(Gold, 2, 7)"])
def test_a_cell_is_told_column_first_unless_the_words_say_otherwise(source):
    for text in wordings(source):
        assert re.search("2 , 7|column 2 , row 7|row 7 , column 2", text)


def test_writing_out_procedures_and_loops_keeps_the_subtasks(standard):
    episodes = generate_episodes(standard, load_programs(standard, str(EXAMPLES)))
    assert any("def " in each.program.source for each in episodes)
    plain = [
        Episode(
            each.id,
            build_program(Module((), inline_procedures(each.program)), standard.vocabulary),
            each.world,
        )
        for each in episodes
    ]
    assert not any(re.search(r"\b(def (?!run)|for)\b", each.program.source) for each in plain)
    before, after = (run_suite(standard, each, Expert(), Oracle()) for each in (episodes, plain))
    assert [each.issued for each in before.results] == [each.issued for each in after.results]


def test_a_program_that_stands_for_billions_of_statements_is_refused():
    calls = "".join(f"def p{n}():\n" + f"    p{n + 1}()\n" * 10 for n in range(9))
    with pytest.raises(pga.PgaError, match="more than the limit of 100,000"):
        describe(pga.parse(f"{calls}def p9():\n    goto(1, 1)\np0()"))


def test_the_describe_command(cli):
    file = EXAMPLES / "cross_the_river.pga"
    assert cli("describe", file, "--seed", 4) == (0, describe(pga.read_program(file), 4) + "\n")
    assert cli("describe", "nowhere.pga")[0] == 1


def test_a_programs_tokens_hang_from_its_syntax_tree():
    program = pga.parse("if env[Gold] > 2: mine(Gold)\nelse: goto(1, 3)\nsell(Iron)")
    tokens, parents = tokenize_program(program.tree, program.vocabulary)
    assert " ".join(tokens) == "<start> if env Gold > 2 mine Gold else goto 1 3 end sell Iron"
    assert parents == [-1, 0, 1, 2, 2, 2, 1, 6, 1, 8, 9, 9, 8, 0, 13]


def test_no_two_programs_get_the_same_tokens(standard):
    sources = [
        "if is_there[Gold] and (is_there[Iron] or is_there[Wood]): goto(1, 1)",
        "if (is_there[Gold] and is_there[Iron]) or is_there[Wood]: goto(1, 1)",
        "repeat(2):\n  mine(Gold)\n  sell(Gold)",
        "repeat(2):\n  mine(Gold)\nsell(Gold)",
    ]
    programs = [*map(pga.parse, sources), *load_split(standard, "valid")]
    tokens = {tuple(tokenize_program(each.tree, each.vocabulary).tokens) for each in programs}
    assert len(tokens) == len(programs)
