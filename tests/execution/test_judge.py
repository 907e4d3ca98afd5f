import pytest
from support import ROOT, Always, Script, lines_of, play, runner_for

from pga.evaluation.scoring import run_suite
from pga.execution.references import Expert, Oracle, Random

CASES = lines_of(ROOT / "tests/data/mining-cases.jsonl")


class Unplanned:
    """Leaves the repairs to the scripted actions."""

    def __init__(self, runner):
        self.goals, self.repairs = runner.judge.goals, [[]]

    def look(self, rows, crafted):
        return {}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_worked_case(case):
    planner = Unplanned if case["repair"] else None
    runner = runner_for(case["program"], case["world"], Script(case["actions"]), planner=planner)
    (result,) = runner.run()
    found = {
        "outcome": result.outcome,
        "subtasks": result.subtasks,
        "steps": len(result.actions),
        "shortest": result.shortest,
        "inventory": dict(zip(["Wood", "Iron", "Gold"], runner.worlds.counts[0, :3], strict=True)),
    }
    assert {key: found[key] for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize(
    ("source", "rows", "cause"),
    [
        ("sell(Gold)", ["AM"], "sell(Gold) is blocked: the item is not held"),
        ("mine(Gold)", ["AM"], "there is none on the map"),
        ("mine(Gold)", ["A~G"], "it is out of reach"),
        ("goto(2, 1)", ["A#"], "the cell is not walkable"),
        ("goto(0, 1)", ["A."], "the cell is off the map"),
        ("goto(999999999, 1)", ["A."], "the cell is off the map"),
    ],
)
def test_a_blocked_subtask_says_why(source, rows, cause):
    result = play(source, {"map": rows})
    assert result.outcome == "blocked"
    assert cause in result.reason


@pytest.mark.parametrize(
    ("source", "reply", "outcome", "issued"),
    [
        ("if is_there[Gold]: mine(Gold)\nelse: mine(Wood)", False, "misperceived", ["mine(Wood)"]),
        ("if is_there[Gold]: mine(Gold)", False, "misperceived", []),
        ("while is_there[Gold]: mine(Gold)", True, "misperceived", ["mine(Gold)"] * 2),
        ("if is_there[Gold]: goto(1, 1)\ngoto(2, 1)", False, "misperceived", ["goto(2, 1)"]),
        ("while is_there[River]:\n repeat(0): goto(1, 1)\nmine(Gold)", True, "misperceived", []),
        # A wrong answer that changes no subtask does no harm.
        ("if is_there[River]: mine(Gold)\nelse: mine(Gold)", True, "completed", ["mine(Gold)"]),
        # Endless comes before misperceived, and misperceived before blocked.
        ("while is_there[Gold]:\n repeat(0): goto(1, 1)\nmine(Gold)", False, "endless", []),
        ("if is_there[Gold]: sell(Gold)", False, "misperceived", []),
    ],
)
def test_the_agent_runs_on_what_it_perceives(source, reply, outcome, issued):
    result = play(source, perceiver=Always(reply))
    assert (result.outcome, result.issued) == (outcome, issued)


@pytest.mark.parametrize(("passes", "outcome"), [(999_999, "completed"), (1_000_000, "endless")])
def test_the_millionth_statement_is_the_last(passes, outcome):
    assert play(f"repeat({passes}):\n if is_there[River]: goto(2, 1)").outcome == outcome


@pytest.mark.parametrize(("repair_count", "outcome"), [(1000, "completed"), (1001, "timeout")])
def test_craft_that_achieves_the_condition_is_not_counted(repair_count, outcome):
    world = {"map": ["AG"], "items": [["Wood", 1, 1, 2000]]}
    actions = ["mine_wood"] * repair_count + ["right", "mine_gold"]
    result = play("achieve(agent[Gold] > 0)", world, Script(actions), planner=Unplanned)
    assert result.outcome == outcome
    assert result.completed or "within 1,000 repairs" in result.reason


@pytest.mark.parametrize(
    ("condition", "craft", "expected"),
    [
        ("agent[Iron] == 0", "sell_iron", True),
        ("not agent[Iron] > 0", "place_iron", True),
        ("env[Iron] > 8", "place_iron", True),
        ("agent[Gold] > 8 and agent[Iron] < 2", "sell_iron", True),
        ("env[Iron] > 8", "sell_iron", False),  # it moves no count of the condition
        ("agent[Iron] > 8", "sell_iron", False),  # the wrong way
        ("agent[Iron] < 8 and agent[Gold] > 8", "sell_iron", False),  # that count is met already
        ("agent[Iron] == 0", "sell_gold", False),
        ("agent[Iron] > 8", "mine_iron", True),
        ("agent[Iron] > 8", "mine_gold", False),
        ("agent[Iron] > 8", "mine_wood", True),
    ],
)
def test_achieve_allows_only_its_own_repairs(condition, craft, expected):
    items = [[name, 2, 1, 2] for name in ("Wood", "Iron", "Gold")]
    world = {"map": ["AM"], "inventory": {"Iron": 3, "Gold": 3}, "items": items}
    actions = Script(["right", craft, "left", "left"])
    result = play(f"achieve({condition})", world, actions, planner=Unplanned)
    assert result.outcome == ("timeout" if expected else "wrong_action")


def test_own_mine_takes_the_surplus_before_the_placed_item():
    source = "place(Gold, 2, 1)\nmine(Gold)\nsell(Gold)\nsell(Gold)"
    world = {"map": ["AM"], "inventory": {"Gold": 1}, "items": [["Gold", 2, 1, 1]]}
    actions = ["right", "place_gold", "mine_gold", "sell_gold", "mine_gold"]
    result = play(source, world, Script(actions), planner=Unplanned)
    assert (result.outcome, result.subtasks) == ("wrong_action", 3)


def test_an_idle_loop_asks_each_query_once():
    tests = "".join(f" if env[Gold] == {n}: mine(Gold)\n" for n in range(2, 102))
    runner = runner_for(f"repeat(5000):\n{tests}mine(Gold)")
    assert runner.run()[0].completed
    assert runner.answers().total() == 100


def test_the_expert_is_perfect(standard, episodes):
    summary = run_suite(standard, episodes, Expert(), Oracle()).summary
    assert (summary["completion_rate"], summary["path_ratio"]) == (1, 1)


def test_random_actions_complete_almost_nothing(standard, episodes):
    assert run_suite(standard, episodes, Random(), Oracle()).summary["completion_rate"] < 0.02


def test_each_episode_has_its_own_random_stream(standard, episodes):
    def actions(chosen, **options):
        results = run_suite(standard, chosen, Random(), Oracle(), **options).results
        return {result.episode.id: result.actions for result in results}

    together = actions(episodes[:60])
    assert together == actions(episodes[:60][::-1], batch_size=7)
    assert together != actions(episodes[:60], seed=1)
