"""The planning policy, and the bundled agent that takes any map."""

import json
from itertools import product

import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import dijkstra
from support import MAPS, ROOT, WORLD, lines_of, made_by, same_weights, tiny_overrides

import pga
from pga.evaluation.scoring import run_suite
from pga.evaluation.suites import generate_episodes, load_split
from pga.execution.episodes import Episode
from pga.nets.controller import LearnedController
from pga.nets.propagation import propagate, settle
from pga.worlds import load_environment
from pga.worlds.mining import state as m


@pytest.fixture
def general():
    return pga.load_agent("mining-general")


def some_episodes(env, split, programs):
    environment = load_environment(env)
    return generate_episodes(environment, load_split(environment, split)[:programs], 2)


def random_costs(height, width, batch):
    """With a frame, a few cheap places to stop, and dear cells for the paths to bend around."""
    chance = torch.Generator().manual_seed(0)
    stop, cross = 1 + torch.rand(2, height, width, batch, generator=chance, dtype=torch.float64)
    stop += 500 * (torch.rand(stop.shape, generator=chance) > 0.03)
    cross += 50 * (torch.rand(stop.shape, generator=chance) > 0.65)
    return torch.nn.functional.pad(torch.stack([stop, cross]), (0, 0, 1, 1, 1, 1), value=1e5)


@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 6), (8, 9), (17, 5)])
def test_the_field_is_the_least_cost_of_walking_somewhere_and_stopping(height, width):
    stop, cross = costs = random_costs(height, width, 12)
    field, cells = settle(costs)[1:-1, 1:-1], np.argwhere(np.ones((height, width)))
    beside = np.abs(cells[:, None] - cells).sum(2) == 1
    for row in range(12):
        stops, crosses = (each[1:-1, 1:-1, row].flatten().numpy() for each in (stop, cross))
        least = (dijkstra(beside * crosses) + stops).min(1)
        np.testing.assert_allclose(field[..., row].flatten(), least)


def test_the_fields_gradient_is_the_numerical_one():
    costs = random_costs(5, 6, 3).requires_grad_()
    cells = torch.tensor([[0, 9, 20], [11, 20, 46], [11, 30, 55]])
    assert torch.autograd.gradcheck(propagate, (costs, cells), eps=1e-4)


def test_the_bundled_agent_is_its_experiments_and_learned(general, episodes):
    assert made_by(general, "general")
    general.policy = pga.Agent.untrained(general.config).policy
    assert general.evaluate(episodes[:300]).summary["completion_rate"] < 0.05


@pytest.mark.parametrize(
    ("env", "split", "programs"),
    [
        ("standard", "valid-complex", 250),
        ("standard", "valid-long", 50),
        ("large", "valid-complex", 100),
        ("maze", "valid-complex", 200),
        ("open-32", "valid", 50),
    ],
)
def test_it_completes_each_case(general, env, split, programs):
    summary = general.evaluate(some_episodes(env, split, programs)).summary
    assert summary["completion_rate"] >= 0.99
    assert summary["path_ratio"] <= 1.02


def test_it_takes_the_largest_map_and_counts_all_of_it(general):
    rows = ["A" + "." * 63, *["." * 64] * 30, "~" * 63 + "=", *["." * 64] * 31, "M" + "." * 63]
    world = {"map": rows, "inventory": {"Iron": 1000}, "items": [["Gold", 1, 33, 1000]]}
    counts = "env[Flat] == 4031 and env[River] == 63 and env[Gold] == 1000 and agent[Iron] == 1000"
    result = general.run(f"if {counts}:\n  mine(Gold)\n  sell(Gold)", world)
    assert result.completed
    assert result.shortest == 191
    assert len(result.actions) <= 200


@pytest.mark.parametrize("item", range(m.ITEMS))
@pytest.mark.parametrize("subtask", range(m.SUBTASKS))
def test_it_stops_on_just_the_right_cells_among_those_beside_flat_land(general, subtask, item):
    marks = (0, 1) if subtask in (m.PLACE, m.GOTO) else (0,)
    kinds = list(product(*[(0, 1)] * (m.TERRAINS + m.ITEMS), marks))
    cells = [each for each in kinds if sum(each[: m.TERRAINS]) == sum(each[: m.WALL]) == 1]
    neighbours = [each for each in kinds if each[m.FLAT] and not all(each[: m.TERRAINS])]
    pairs = torch.tensor(
        [pair for pair in product(cells, neighbours) if not all(x[-1] for x in pair)]
    )
    own, beside = pairs.unbind(1)
    planes, goal = torch.zeros(*own.shape, 2, 2), torch.zeros(len(own), m.SUBTASKS + m.ITEMS)
    planes[:, :, 0, 0], planes[:, :, 0, 1] = own, beside  # one neighbour stands for all four
    goal[:, subtask], goal[:, m.SUBTASKS + item] = 1, subtask < m.GOTO
    stop, cross = general.policy.open_gates({"map": planes, "goal": goal})[:, 1, 1]
    targets = (
        own[:, m.TERRAINS + item],
        own[:, m.MERCHANT],
        own[:, -1],
        own[:, -1],
        beside[:, m.RIVER],
    )
    assert torch.equal(stop > 0, targets[subtask] > 0)
    assert (cross > 0).all()


def test_keeping_a_field_for_a_subtask_changes_no_action(general):
    episodes = some_episodes("maze", "valid", 100)
    afresh = LearnedController(general.policy, greedy=False)
    kept, made = (
        run_suite(general.environment, episodes, controller, general.perceiver()).results
        for controller in (general.controller(), afresh)
    )
    assert kept == made


def test_maps_of_many_sizes_come_back_in_their_order(general):
    worlds = [{"map": ["A" + "." * gap + "G"]} for gap in (40, 1, 20, 62, 2, 41)]
    program, read = pga.parse("mine(Gold)"), general.environment.read_layout
    episodes = [Episode(str(number), program, read(each)) for number, each in enumerate(worlds)]
    results = general.evaluate(episodes).results
    assert [result.shortest for result in results] == [42, 3, 22, 64, 4, 43]
    assert all(result.completed for result in results)


def test_it_trains_repeatably_and_then_takes_larger_maps(cli, tmp_path):
    for name in ("one", "two"):
        assert cli("train", "experiment=general", *tiny_overrides(run_dir=name))[0] == 0
    assert same_weights("one", "two")
    assert pga.load_agent("one").run("mine(Gold)", {"map": ["A" + "." * 30 + "G"]}).actions
    code, output = cli("train", "experiment=general", "ppo.compile=true")
    assert (code, "set ppo.compile=false" in output) == (1, True)


@pytest.mark.parametrize("case", sorted((ROOT / "configs/experiment/case").iterdir()), ids=str)
def test_each_case_is_an_experiment(cli, tmp_path, case):
    (tmp_path / "one.jsonl").write_text(
        json.dumps({"id": 1, "program": "mine(Gold)", "world": WORLD})
    )
    settings = f"experiment=case/{case.stem}", "split=null", "episodes=one.jsonl", "out=out"
    assert cli("eval", *settings, "rollouts=0")[0] == 0
    assert lines_of(tmp_path / "out/episodes.jsonl")[0]["outcome"] == "completed"


def test_the_example_maze(general):
    assert general.run("mine(Gold)\nmine(Gold)\nsell(Gold)", MAPS / "ruins.yaml").completed
