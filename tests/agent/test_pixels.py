"""The picture, and the agent that sees nothing else."""

import hashlib
import json

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import EXAMPLES, lines_of, made_by, tiny_overrides

import pga
from pga.core.streams import derive_stream, draw_keys
from pga.evaluation.episode_files import write_results
from pga.worlds import load_environment

BUSY = {
    "map": ["A.G~", "M#W=", ".I.~"],
    "inventory": {"Wood": 1234, "Iron": 56},
    "items": [["Wood", 1, 1, 7890], ["Iron", 1, 1, 12], ["Gold", 1, 1, 345], ["Gold", 4, 2, 1]],
}


@pytest.fixture
def pixels():
    return pga.load_agent("mining-pixels")


def seen_in(world, goal=None):
    environment = load_environment("standard", "pixels")
    worlds = environment.load([environment.read_layout(world)])
    return worlds.spaces.split(worlds.observe(np.array([0]), goal and np.array([goal]))[0])


def test_the_picture_is_frozen():
    """Stored agents have learned these very pixels."""
    seen = seen_in(BUSY, [3, 2, 1, 0])
    assert {name: field.shape for name, field in seen.items()} == {
        "picture": (162, 144, 3),
        "goal": (8,),
    }
    assert hashlib.sha256(seen["picture"].tobytes()).hexdigest()[:16] == "dd9f91193471f8c1"


def test_every_count_has_its_own_picture():
    counts = [*range(120), 999, 1000, 1001, 1111, 7111, 9998]
    for world in (
        lambda count: {"map": ["A"], "inventory": {"Iron": count}},
        lambda count: {"map": ["A"], "items": [["Gold", 1, 1, count]]},
    ):
        assert len({seen_in(world(count))["picture"].tobytes() for count in counts}) == len(counts)


def test_the_bundled_agent_is_its_experiments_and_completes_held_out_programs(pixels, episodes):
    assert made_by(pixels, "pixels")
    summary = pixels.evaluate(episodes[:500]).summary
    assert summary["completion_rate"] >= 0.99
    assert summary["path_ratio"] <= 1.05


@pytest.mark.parametrize("module", ["policy", "perception"])
def test_with_fresh_weights_in_either_module_it_fails(pixels, episodes, module):
    fresh = pga.Agent.untrained(pixels.config).modules[module]
    pixels.modules[module].load_state_dict(dict(fresh.named_parameters()), strict=False)
    assert pixels.evaluate(episodes[:100]).summary["completion_rate"] < 0.5


@pytest.mark.parametrize("purpose", ["evaluation", "counting"])
def test_perception_reads_counts_exactly(pixels, purpose):
    worlds, rows = pixels.environment.worlds(1100, purpose), np.arange(1100)
    worlds.generate(rows, draw_keys(derive_stream("unseen"), rows))
    np.testing.assert_array_equal(worlds.tile_counts(rows).sum(1), worlds.counts)
    read = pixels.perceiver().count(worlds, rows, rows % 11)
    assert np.mean(read == worlds.counts[rows, rows % 11]) >= 0.999


def test_it_takes_the_same_episode_files_and_writes_the_same_traces(
    cli, tmp_path, bundled, episodes
):
    results = bundled.evaluate(episodes[:20]).results
    write_results(bundled.environment, results, tmp_path / "given.jsonl")
    assert cli("eval", "checkpoint=mining-pixels", "episodes=given.jsonl", "out=out")[0] == 0
    given, written = lines_of(tmp_path / "given.jsonl"), lines_of(tmp_path / "out/episodes.jsonl")
    assert [each | {"actions": 0} for each in written] == [each | {"actions": 0} for each in given]
    code, output = cli("replay", "out")
    assert (code, "completed in" in output) == (0, True)


def test_its_perception_takes_a_map_that_its_policy_refuses(cli, tmp_path):
    world = BUSY | {"map": [row + "." * 20 for row in BUSY["map"]]}
    program = "if env[Wood] == 7891 and agent[Wood] == 1234 and env[Flat] == 67: mine(Iron)"
    (tmp_path / "wide.jsonl").write_text(json.dumps({"id": 1, "program": program, "world": world}))
    settings = "eval", "checkpoint=mining-pixels", "episodes=wide.jsonl", "out=out", "rollouts=0"
    code, output = cli(*settings)
    assert (code, "at most 8 x 8" in output) == (1, True)
    assert cli(*settings, "policy=expert", "perception=learned")[0] == 0
    assert lines_of(tmp_path / "out/episodes.jsonl")[0]["actions"] == ["mine_iron"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            ["observation=pixels", "policy.network=pga.nets.ModulatedPolicy"],
            "needs the field 'map'",
        ),
        (["observation=pixels", "agent=lstm"], "needs the field 'map'"),
        (["policy.network=pga.nets.PixelPolicy"], "needs the field 'picture'"),
        (["experiment=pixels", "ppo.worlds=786432", "ppo.horizon=4096"], "lower rollout.worlds"),
        (["experiment=case/pixels"], "is for `pga eval`"),
        (["observation=pixel"], "did you mean 'pixels'"),
        (["observation=pixels", "init_from=mining"], "needs the field 'map'"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(cli, settings, cause):
    code, output = cli("train", *settings)
    assert (code, cause in output) == (1, True), output


def test_gymnasium_gives_the_picture():
    env = gymnasium.make("pga.gym:MiningSubtask-v0", observation="pixels", programs=EXAMPLES)
    check_env(env.unwrapped)
    assert env.observation_space["picture"] == gymnasium.spaces.Box(0, 255, (162, 144, 3), np.uint8)


def test_it_trains(cli):
    assert cli("train", "experiment=pixels", *tiny_overrides(run_dir="run"))[0] == 0
    first = pga.Agent.untrained((agent := pga.load_agent("run")).config)
    assert agent.policy.axes.any()
    assert not agent.policy.marks.weight.equal(first.policy.marks.weight)
    assert not agent.perception.layers[0].weight.equal(first.perception.layers[0].weight)


def test_starting_from_an_agent_keeps_its_whitening(cli, pixels):
    sizes = {"policy.width": 128, "total_steps": 512, "seed": 1}
    settings = tiny_overrides(run_dir="run", init_from="mining-pixels", **sizes)
    assert cli("train", "experiment=pixels", *settings)[0] == 0
    assert pga.load_agent("run").policy.axes.equal(pixels.policy.axes)


@pytest.mark.parametrize("count", [10, 286, 9990])
def test_it_works_among_stacks_far_larger_than_in_training(pixels, count):
    stacks = [["Gold", 1, 1, count], ["Wood", 1, 1, count], ["Iron", 4, 2, count]]
    world = {"map": ["A.~.", ".M=.", "..~."], "items": stacks}
    program = f"if env[Iron] == {count}:\n mine(Iron)\n mine(Gold)\n sell(Iron)\n place(Gold, 4, 2)"
    result = pixels.run(program, world)
    assert (result.outcome, len(result.issued)) == ("completed", 4)
