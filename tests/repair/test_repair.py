"""The planner: what it chooses, when it gives up, and what it leaves on record."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT, WORLD, events, lines_of

import pga
from benchmarks import disturbances, knowledge
from pga.agent import planner_weights
from pga.agent.planner_weights import PlannerWeights
from pga.core.streams import derive_stream, draw_keys
from pga.evaluation.levels import create_level_episodes
from pga.evaluation.repairable import (
    build_repair_suite,
    create_reference_planning,
    filter_blocked_episodes,
)
from pga.evaluation.replays import load_replay
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import load_split, load_split_suites
from pga.execution.episodes import Episode
from pga.execution.references import Expert, Oracle
from pga.execution.trace import Replay, format_trace
from pga.lang.conditions import failing
from pga.perception import facts
from pga.perception.facts import LearnedFactPerceiver, sample_facts
from pga.repair.affordances import Affordances
from pga.repair.choosers import RandomChooser
from pga.repair.domain import Domain
from pga.worlds import load_environment

STANDARD = load_environment("standard")
ACROSS = {"map": ["AW~G", "..~M"]}


def repaired(source, world, **changes):
    episode = Episode("episode", pga.parse(source), STANDARD.read_layout(world))
    planner = replace(create_reference_planning(STANDARD), **changes)
    return run_suite(STANDARD, [episode], Expert(), Oracle(), planner=planner).results[0]


def crafts(result):
    return [action for action in result.actions if "_" in action]


@pytest.fixture(scope="module")
def suite():
    return load_split_suites(STANDARD, "valid-repair")["valid-repair"]


def test_selling_gold_from_across_a_river(bundled):
    assert bundled.run("sell(Gold)", ACROSS).outcome == "blocked"
    result = bundled.run("sell(Gold)", ACROSS, repair=True)
    assert crafts(result) == ["mine_wood", "build_bridge", "mine_gold", "sell_gold"]
    assert (result.outcome, result.issued, result.extra) == ("completed", ["sell(Gold)"], 3)
    assert list(map(str, result.repairs)) == [
        "sell(Gold) needs agent[Gold] > 0: chose mine(Gold)",
        "mine(Gold) needs reachable[Gold]: chose build_bridge()",
        "build_bridge() needs agent[Wood] > 0: chose mine(Wood)",
    ]


@pytest.mark.parametrize(
    ("source", "rows", "held", "done"),
    [
        ("achieve(agent[Gold] >= 3)", ["AGGG"], {"Gold": 1}, ["mine_gold"] * 2),
        ("achieve(agent[Gold] >= 1)", ["AG"], {"Gold": 1}, []),
        ("achieve(agent[Gold] == 1)", ["AM"], {"Gold": 3}, ["sell_gold"] * 2),
        ("achieve(not agent[Gold] == 0)", ["AG"], {}, ["mine_gold"]),
        ("achieve(is_there[Bridge])", ["AW~"], {}, ["mine_wood", "build_bridge"]),
        ("achieve(agent[Gold] > 2 or agent[Iron] > 0)", ["AGGGI"], {}, ["mine_iron"]),
        ("achieve(agent[Iron] > 0 or agent[Gold] > 1)", ["AGG"], {}, ["mine_gold"] * 2),
        (
            "achieve(not (is_there[Gold] or is_there[Iron]))",
            ["AGI"],
            {},
            ["mine_gold", "mine_iron"],
        ),
        (
            "def stock(item, n):\n achieve(agent[item] >= n)\nfor x in [Iron, Gold]: stock(x, 2)",
            ["AGGII"],
            {"Iron": 1},
            ["mine_iron", "mine_gold", "mine_gold"],
        ),
        (
            "achieve(agent[Wood] >= 2)",
            ["AW~WW"],
            {},
            ["mine_wood", "build_bridge", *["mine_wood"] * 2],
        ),
        ("achieve(agent[Gold] == 0 and env[Gold] == 0)", ["AGW~M"], {}, None),
        # Putting gold down to mine it again would go on for ever.
        ("while is_there[Gold]: mine(Gold)", ["AW~G"], {"Gold": 1}, None),
    ],
)
def test_goals_given_as_states(source, rows, held, done):
    result = repaired(source, {"map": rows, "inventory": held})
    assert result.completed
    assert done is None or crafts(result) == done


@pytest.mark.parametrize(
    ("source", "rows", "held", "cause"),
    [
        ("sell(Gold)", ["AG"], {}, "could not bring about env[Merchant] > 0"),
        ("goto(2, 1)", ["A#"], {}, "could not bring about walkable[2, 1]"),
        ("goto(999999999, 1)", ["A."], {}, "could not bring about walkable[999999999, 1]"),
        ("mine(Gold)", ["A#G"], {"Wood": 1}, "build_bridge() needs env[River] > 0"),
        # The wood for the bridge lies beyond the river.
        ("goto(3, 1)", ["A~W"], {}, "mine(Wood) needs reachable[Wood]"),
        ("achieve(agent[Gold] >= 3)", ["AG"], {"Gold": 1}, "bring about agent[Gold] >= 3"),
        ("achieve(agent[Gold] < 0)", ["AM"], {"Gold": 1}, "bring about agent[Gold] < 0"),
        # Each half undoes the other.
        ("achieve(agent[Gold] > 0 and is_there[Gold])", ["AG"], {}, "could not bring about"),
    ],
)
def test_it_gives_up_soon_and_says_what_it_could_not_clear(source, rows, held, cause):
    result = repaired(source, {"map": rows, "inventory": held})
    assert result.outcome == "blocked"
    assert cause in result.reason
    assert len(result.actions) < 10
    *_, last = Replay.of(STANDARD, result)
    assert last.result == result


def test_a_block_that_keeps_coming_back_gets_the_lasting_repair():
    world = {"map": ["AMW~G"], "inventory": {"Gold": 15}}
    assert repaired("while env[Gold] > 0:\n mine(Gold)\n sell(Gold)", world).extra <= 3


def test_a_dead_end_leads_back_to_another_candidate():
    class Worst:
        def choose(self, decision):
            costs = list(map(decision.cost, decision.candidates))
            assert math.inf in costs
            return costs.index(math.inf)

    result = repaired(
        "achieve(agent[Iron] > 0 or agent[Gold] > 0)", {"map": ["AG"]}, chooser=Worst()
    )
    assert result.completed
    assert [each.chosen for each in result.repairs][:: len(result.repairs) - 1] == [
        "mine(Iron)",
        "mine(Gold)",
    ]


def test_the_declared_needs_are_exactly_what_blocks_the_judge():
    domain, rows = Domain(STANDARD.vocabulary), np.arange(300)
    worlds, random = STANDARD.worlds(300, "practice"), np.random.default_rng(0)
    worlds.generate(rows, draw_keys(derive_stream("needs"), rows))
    worlds.counts[:, :3] %= 2
    subtasks = [*domain.crafts((3, 4)), *domain.crafts((7, 2)), domain.subtask([3, 2, 5])]
    for row in rows:

        def count(subject, row=row):
            if subject[0] not in STANDARD.vocabulary.facts:
                return worlds.counts[row, STANDARD.vocabulary.quantity_numbers[subject]]
            fact = [
                list(STANDARD.vocabulary.facts).index(subject[0]),
                *domain.numbered(subject[1:]),
            ]
            return worlds.facts(rows[[row]], np.array([[*fact, 0][:3]]))[0]

        for number in random.choice(len(subtasks), 6):
            goals = np.tile(domain.goal(subtasks[number]), (300, 1))
            blocked = worlds.distance(rows[[row]], goals)[0] < 0
            assert bool(failing(domain.needs(subtasks[number]), count)) == blocked


@pytest.mark.parametrize(("env", "purpose"), [("maze", "counting"), ("open-32", "evaluation")])
def test_facts_are_perceived_by_trained_weights(env, purpose):
    environment, rows = load_environment(env), np.arange(200)
    worlds, keys = environment.worlds(200, purpose), draw_keys(derive_stream("surveyed"), rows)
    worlds.generate(rows, keys)
    asked = sample_facts(environment, keys)
    trained = PlannerWeights.load(environment.planner, environment, [])
    right, fresh = (
        (
            LearnedFactPerceiver(each.facts).survey(worlds, rows)(asked)
            == worlds.facts(rows, asked)
        ).mean()
        for each in (trained, PlannerWeights.untrained(environment))
    )
    assert right == 1
    assert fresh < 0.8


def test_the_general_agent_repairs_on_the_largest_map():
    rows = [
        "A" + "." * 30 + "~" + "G" * 32,
        *["." * 31 + "~" + "G" * 32] * 62,
        "W" * 31 + "~" + "M" * 32,
    ]
    result = pga.load_agent("mining-general").run("sell(Gold)", {"map": rows}, repair=True)
    assert crafts(result) == ["mine_wood", "build_bridge", "mine_gold", "sell_gold"]


def test_the_frozen_suite_is_blocked_without_repair_and_is_what_the_search_gives(suite):
    assert filter_blocked_episodes(STANDARD, suite) == suite
    rebuilt = list(build_repair_suite(STANDARD, load_split(STANDARD, "valid")[:8]))
    assert [(each.world, each.fewest) for each in rebuilt] == [
        (each.world, each.fewest) for each in suite[: len(rebuilt)]
    ]


@pytest.mark.parametrize("chooser", ["cheapest", "learned"])
def test_the_bundled_agent_repairs_the_suite(bundled, suite, chooser):
    evaluation = bundled.evaluate(suite, repair=True, chooser=chooser)
    assert evaluation.summary["completion_rate"] >= 0.99
    assert 1 <= evaluation.summary["repairs"]["extra_ratio"] <= 1.05
    assert evaluation.summary["path_ratio"] is None


def test_repair_changes_nothing_where_nothing_blocks(bundled, episodes):
    plain, with_repair = (bundled.evaluate(episodes[:200], repair=each) for each in (False, True))
    assert [each.actions for each in plain.results] == [
        each.actions for each in with_repair.results
    ]
    assert plain.summary["path_ratio"] == with_repair.summary["path_ratio"]


def test_random_choices_follow_the_seed_and_not_the_batch(suite):
    planner = replace(
        create_reference_planning(STANDARD), chooser=RandomChooser(), hide_effects=True, patience=5
    )

    def actions(**options):
        evaluation = run_suite(STANDARD, suite[:20], Expert(), Oracle(), planner=planner, **options)
        return [result.actions for result in evaluation.results]

    assert actions() == actions(batch_size=3) != actions(seed=1)


def test_disturbed_episodes_replay_from_their_file(cli, tmp_path, suite):
    (tmp_path / "in.jsonl").write_text(
        "".join((ROOT / "programs/standard/valid-repair.jsonl").read_text().splitlines(True)[:40])
    )
    code, output = cli("eval", "episodes=in.jsonl", "repair=true", "disturbances=0.1", "out=out")
    assert code == 0, output
    assert "extra subtasks" in output
    assert events(tmp_path / "out").Tags()["images"]
    lines = lines_of(tmp_path / "out/episodes.jsonl")
    told = " ".join(each["what"] for line in lines for each in line.get("disturbances", ()))
    assert all(words in told for words in ("washed away", "moved", "from the inventory"))
    assert sum(line["outcome"] == "completed" for line in lines) > 30

    line = max(lines, key=lambda line: len(line.get("disturbances", ())))
    assert cli("replay", "out", line["id"], "--max-frames", "3")[0] == 0
    (trace,) = (path.read_text() for path in (tmp_path / "out/replays").glob("*.txt"))
    assert trace.splitlines()[-1].startswith(line["outcome"])
    assert all(each["what"] in trace for each in line["disturbances"])
    assert all(f"{each['blocked']} needs {each['condition']}" in trace for each in line["repairs"])


def test_stored_results_replay_and_say_where_the_rules_now_differ(cli, tmp_path):
    path, changed_count = ROOT / "tests/data/stored/disturbed.jsonl", 0
    for line in lines_of(path):
        *_, last = load_replay(path, line["id"])
        step_count = len(last.result.actions)
        expected = [each for each in line["disturbances"] if each["step"] < step_count]
        assert [each._asdict() for each in last.result.disturbances][: len(expected)] == expected
        code, output = cli("replay", path, line["id"], "--out", tmp_path, "--max-frames", 1)
        changed = last.result.outcome != line["outcome"]
        assert code == 0
        assert ("recorded as completed" in output and "judge it wrong_action" in output) == changed
        changed_count += changed
    assert changed_count == 1


@pytest.mark.parametrize(
    ("source", "rows", "subtask_count", "cause"),
    [
        ("repeat(5): mine(Gold)", ["AG.", "..M"], 1, "is blocked: there is none on the map; "),
        (
            "repeat(3): place(Gold, 2, 1)",
            ["A.G"],
            1,
            "mine(Gold) needs env[Gold] > 0, apart from what the program has placed",
        ),
        (
            "repeat(2): place(Gold, 2, 1)",
            ["AG#G"],
            1,
            "needs reachable[Gold], apart from what the program has placed",
        ),
    ],
)
def test_repair_neither_fakes_nor_takes_back_work(bundled, source, rows, subtask_count, cause):
    result = bundled.run(source, {"map": rows}, repair=True)
    assert (result.outcome, result.subtasks) == ("blocked", subtask_count)
    assert crafts(result).count("mine_gold") == 1
    assert cause in result.reason


@pytest.mark.parametrize("name", ["mining", "mining-general"])
def test_repair_walks_past_placed_items_to_fetch_others(name):
    world = {"map": ["A....G", "......", "G.....", ".....G"]}
    result = pga.load_agent(name).run("repeat(3): place(Gold, 2, 1)", world, repair=True)
    *_, last = Replay.of(STANDARD, result)
    assert result.completed
    assert last.worlds.state.stacks[0, 2, 0, 1] == 3


def test_giving_up_on_a_misperceived_block_is_named_as_such():
    class SeesNothing:
        def count(self, worlds, rows, quantities):
            return np.zeros(len(rows))

    result = repaired("mine(Gold)", {"map": ["AG"]}, counter=SeesNothing())
    assert "mine(Gold) is not blocked, but the agent gave up" in result.reason


def test_a_stored_planner_still_works(bundled):
    stored = {"planner": ROOT / "tests/data/stored/planner-1.pt", "chooser": "learned"}
    assert bundled.run("sell(Gold)", ACROSS, repair=True, **stored).extra == 3


def test_the_comparisons_run():
    table = {row["method"]: row for row in disturbances.compare("valid", 0.05, count=25)}
    rates = {method: row["completed, % of those"] for method, row in table.items()}
    assert rates["no repair"] < rates["plan once"] < rates["blocking conditions"]
    weighed = {method: row["weighed per decision"] for method, row in table.items()}
    assert weighed["full replanning"] > 2 * weighed["blocking conditions"]
    assert rates["full replanning"] > 97

    scores = knowledge.ablate("valid", range(1), [1], count=10)
    assert {name for name, _ in scores} == {"neither", "affordances", "memory", "both", "random"}


def test_a_planner_trains_and_is_used(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(facts, "STEPS", 2)
    monkeypatch.setattr(planner_weights, "UPDATES", 1)
    monkeypatch.setattr(planner_weights, "load_split", lambda *given: load_split(*given)[:200])
    assert cli("train-planner", "own.pt", "--env", "standard")[0] == 0
    assert "exists already" in cli("train-planner", "own.pt")[1]
    # Two steps teach it nothing, so this also shows that no true answer reaches the planner.
    (tmp_path / "p.pga").write_text("sell(Gold)")
    (tmp_path / "w.yaml").write_text(json.dumps(ACROSS))
    for planner, works in ((STANDARD.planner, True), ("own.pt", False)):
        assert (
            cli(
                "eval",
                "program=p.pga",
                "world=w.yaml",
                "repair=true",
                f"planner={planner}",
                "out=o",
            )[0]
            == 0
        )
        rate = json.loads((tmp_path / "o/summary.json").read_text())["p.pga"]["completion_rate"]
        assert (rate == 1) == works


def test_a_users_triples_link_words(tmp_path):
    path = tmp_path / "more.yaml"
    path.write_text("\ufeff# mine\r\n- [Iron, Used For, rails]\r\n- [goto, CapableOf, Rails]\r\n")
    assert Affordances([path]).links(["goto"], ["Iron"]) == [False] * 4 + [True]
    assert not any(Affordances([]).links(["goto"], ["Iron"]))
    for text, cause in (
        ("- [a, b]", ":1: each line is a triple"),
        ("\n- [a, usedfro, c]", ":2: unknown relation"),
    ):
        path.write_text(text)
        with pytest.raises(pga.PgaError, match=cause):
            Affordances([path])


def test_the_same_planner_finds_keys_and_frees_hands_in_babyai():
    agent, seeds = pga.load_agent("babyai"), range(10**12, 10**12 + 30)
    environment = agent.environment
    locked = agent.evaluate(
        create_level_episodes(environment, "BabyAI-UnlockLocalDist-v0", seeds), repair=True
    )
    unaided = agent.evaluate([result.episode for result in locked.results])
    assert locked.summary["completion_rate"] > unaided.summary["completion_rate"]
    for result in locked.results:
        colour = environment.load([result.episode.world]).levels[0].env.get_room(1, 1).objs[0].color
        keys = {each.chosen for each in result.repairs if each.blocked.startswith("open")}
        assert keys - {""} <= {f"pick_up({colour.title()}, Key, Anywhere)"}
    assert sum(bool(result.repairs) for result in locked.results) > 20

    source = "pick_up(AnyColour, Anything, Anywhere)\nachieve(holds[AnyColour, Key])"
    program = pga.parse(source, vocabulary=environment.vocabulary)
    full = agent.evaluate(
        create_level_episodes(environment, "BabyAI-PutNextLocal-v0", seeds, [program]), repair=True
    )
    traces = [
        "\n".join(format_trace(Replay.of(environment, each)))
        for each in full.results
        if each.completed
    ]
    assert sum("needs not holds[AnyColour, Anything]: chose drop()" in each for each in traces) > 10

    both = "achieve(holds[AnyColour, Key] and holds[AnyColour, Ball])"
    result = agent.run(both, {"level": "BabyAI-GoToLocal-v0", "seed": 0}, repair=True)
    assert result.outcome == "blocked"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["program=wish.pga"], "achieve(...) only runs with repair=true"),
        (["program=wish.pga", "world=world.yaml"], "achieve(...) only runs with repair=true"),
        (["program=never.pga", "repair=true"], "could not bring about walkable[0, 0]"),
        (["repair=true", "perception_noise=0.1"], "does not reach the planner"),
        (["chooser=random"], "need repair=true"),
        (["repair=true", "chooser=llm"], "needs endpoint= and model="),
        (["repair=true", "endpoint=http://127.0.0.1:1/v1"], "are for chooser=llm"),
        (["repair=true", "affordances=world.yaml"], "is for chooser=learned"),
        (["repair=true", "program=wish.pga", "planner=world.yaml"], "is not a checkpoint"),
        (["repair=true", "program=wish.pga", "checkpoint=mining-pixels"], "perception=oracle"),
        (
            ["checkpoint=babyai", "level=BabyAI-GoTo-v0", "count=1", "disturbances=1"],
            "no disturbances",
        ),
    ],
)
def test_bad_settings_are_refused(cli, tmp_path, settings, cause):
    (tmp_path / "wish.pga").write_text("achieve(agent[Gold] > 3)")
    (tmp_path / "never.pga").write_text("goto(0, 0)")
    (tmp_path / "world.yaml").write_text(json.dumps(WORLD))
    code, output = cli("eval", *settings)
    assert code == 1
    assert cause in output
